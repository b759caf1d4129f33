-- name: conversation_get^
SELECT * FROM assignment.published_conversations WHERE organization_id = :organization_id AND id = :id;

-- name: message_page
SELECT id, arrival FROM ingest.messages
WHERE organization_id = :organization_id AND conversation_id = :id
  AND arrival < (SELECT coalesce(:after_arrival::bigint, 9223372036854775807))
ORDER BY arrival DESC LIMIT :limit;

-- name: message_details
SELECT m.*,
       CASE WHEN m.quoted_external_id IS NOT NULL THEN (
           SELECT q.id FROM ingest.messages q
           WHERE (q.organization_id, q.external_id, q.channel_id) = (m.organization_id, m.quoted_external_id, m.channel_id)
             AND q.conversation_id = m.conversation_id
       ) END AS quoted_message_id,
       CASE WHEN m.media_id IS NOT NULL THEN (
           SELECT to_jsonb(f) - 'source' FROM ingest.media f WHERE f.organization_id = m.organization_id AND f.id = m.media_id
       ) END AS media
FROM unnest(:ids::uuid[]) WITH ORDINALITY AS t (id, place)
CROSS JOIN LATERAL (SELECT * FROM ingest.messages WHERE organization_id = :organization_id AND id = t.id LIMIT 1) m
ORDER BY t.place;

-- name: receipt_page
SELECT * FROM ingest.receipts
WHERE organization_id = :organization_id AND message_id = :id
  AND (:after_id::bigint IS NULL OR (received_at, id) > (:after_received_at::timestamptz, :after_id))
ORDER BY received_at, id LIMIT :limit;
