-- name: consumer_exclude!
-- The lock that core.take_organizations tries, so that an older reading cannot overwrite a newer one.
SELECT pg_advisory_xact_lock(core.lock_key(:consumer, :organization_id));

-- name: conversations_slice$
SELECT ARRAY(
    (SELECT id FROM assignment.published_conversations WHERE organization_id = :organization_id AND id > :after ORDER BY 1 LIMIT :limit)
    UNION
    (SELECT conversation_id FROM metrics.conversations WHERE organization_id = :organization_id AND conversation_id > :after ORDER BY 1 LIMIT :limit)
    UNION
    (SELECT DISTINCT conversation_id FROM metrics.facts WHERE organization_id = :organization_id AND conversation_id > :after ORDER BY 1 LIMIT :limit)
    ORDER BY 1 LIMIT :limit
);

-- name: sends_slice$
SELECT ARRAY(
    (SELECT id FROM ingest.published_message_times WHERE organization_id = :organization_id AND id > :after ORDER BY 1 LIMIT :limit)
    UNION
    (SELECT message_id FROM metrics.sends WHERE organization_id = :organization_id AND message_id > :after ORDER BY 1 LIMIT :limit)
    ORDER BY 1 LIMIT :limit
);

-- name: sends_drop_orphans!
DELETE FROM metrics.sends s
WHERE organization_id = :organization_id AND message_id = ANY (:ids::uuid[]) AND (
    SELECT direction = 'outbound' AND sent_via <> 'phone' FROM ingest.published_message_times m
    WHERE (m.organization_id, m.id) = (s.organization_id, s.message_id)
) IS NOT TRUE;
