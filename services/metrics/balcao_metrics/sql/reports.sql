-- name: attendant_figures
SELECT m.user_id, m.name, handled.conversations_handled, replied.avg_first_response_seconds
FROM directory.colleagues(:user_id) m
CROSS JOIN LATERAL (
    SELECT count(*) AS conversations_handled FROM metrics.conversations
    WHERE organization_id = m.organization_id AND owner_user_id = m.user_id AND assigned_at >= :start AND assigned_at < :end
) handled
CROSS JOIN LATERAL (
    SELECT extract(epoch FROM avg(first_reply_at - first_inbound_at))::float8 AS avg_first_response_seconds
    FROM metrics.conversations
    WHERE organization_id = m.organization_id AND owner_user_id = m.user_id AND first_reply_at > first_inbound_at
      AND first_reply_at >= :start AND first_reply_at < :end
) replied
WHERE m.is_attendant OR handled.conversations_handled > 0 OR replied.avg_first_response_seconds IS NOT NULL
ORDER BY m.user_id;
