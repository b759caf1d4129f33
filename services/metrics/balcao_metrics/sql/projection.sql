-- name: first_times_lower!
-- Takes the messages as they are now, so one that has moved counts where it went.
INSERT INTO metrics.conversations AS c (organization_id, conversation_id, first_inbound_at, first_reply_at)
SELECT m.organization_id, m.conversation_id,
       min(m.sent_at) FILTER (WHERE m.direction = 'inbound'),
       min(m.sent_at) FILTER (WHERE m.direction = 'outbound' AND m.sent_by_user_id IS NOT NULL)
FROM unnest(:organization_ids::uuid[], :ids::uuid[]) AS t (organization_id, id)
CROSS JOIN LATERAL (
    SELECT organization_id, conversation_id, direction, sent_at, sent_by_user_id FROM ingest.published_message_times
    WHERE organization_id = t.organization_id AND id = t.id LIMIT 1
) m
GROUP BY m.organization_id, m.conversation_id
ON CONFLICT (organization_id, conversation_id) DO UPDATE
SET first_inbound_at = least(c.first_inbound_at, excluded.first_inbound_at),
    first_reply_at   = least(c.first_reply_at, excluded.first_reply_at)
WHERE (c.first_inbound_at, c.first_reply_at) IS DISTINCT FROM (
    least(c.first_inbound_at, excluded.first_inbound_at), least(c.first_reply_at, excluded.first_reply_at)
);

-- name: first_times_recount!
INSERT INTO metrics.conversations (organization_id, conversation_id, first_inbound_at, first_reply_at)
SELECT t.organization_id, t.id, m.first_inbound_at, m.first_reply_at
FROM unnest(:organization_ids::uuid[], :ids::uuid[]) AS t (organization_id, id)
CROSS JOIN LATERAL (
    SELECT min(sent_at) FILTER (WHERE direction = 'inbound') AS first_inbound_at,
           min(sent_at) FILTER (WHERE direction = 'outbound' AND sent_by_user_id IS NOT NULL) AS first_reply_at
    FROM ingest.published_message_times WHERE organization_id = t.organization_id AND conversation_id = t.id
) m
ON CONFLICT (organization_id, conversation_id) DO UPDATE
SET first_inbound_at = excluded.first_inbound_at, first_reply_at = excluded.first_reply_at;

-- name: owners_copy!
INSERT INTO metrics.conversations (organization_id, conversation_id, owner_user_id, assigned_at)
SELECT c.organization_id, c.id, c.assigned_to_user_id, c.assigned_at
FROM unnest(:organization_ids::uuid[], :ids::uuid[]) AS t (organization_id, id)
JOIN assignment.published_conversations c USING (organization_id, id)
ON CONFLICT (organization_id, conversation_id) DO UPDATE
SET owner_user_id = excluded.owner_user_id, assigned_at = excluded.assigned_at;
