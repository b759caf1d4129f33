-- name: conversation_get^
SELECT * FROM assignment.published_conversations WHERE organization_id = :organization_id AND id = :id;

-- name: message_page
SELECT * FROM ingest.messages
WHERE organization_id = :organization_id AND conversation_id = :id
  AND (:after_arrival::bigint IS NULL OR arrival < :after_arrival)
ORDER BY arrival DESC LIMIT :limit;

-- name: messages_get
SELECT * FROM ingest.messages WHERE organization_id = :organization_id AND id = ANY (:ids::uuid[]) ORDER BY arrival;

-- name: send_key_get^
SELECT fingerprint, message_ids FROM ingest.send_keys
WHERE organization_id = :organization_id AND caller_id = :caller_id AND key = :key;

-- name: send_key_insert!
-- Waits for a concurrent request with the same key, and then yields to it.
INSERT INTO ingest.send_keys (organization_id, caller_id, key, fingerprint, message_ids)
VALUES (:organization_id, :caller_id, :key, :fingerprint, :message_ids)
ON CONFLICT DO NOTHING;

-- name: outbound_insert
INSERT INTO ingest.messages (
    organization_id, conversation_id, contact_id, channel_id, id, body,
    direction, kind, status, sent_at, sent_via, sent_by_user_id
)
SELECT :organization_id::uuid, :conversation_id::uuid, :contact_id::uuid, :channel_id::uuid, t.id, t.body,
       'outbound', 'text', 'sending', now(), 'user', :user_id::uuid
FROM unnest(:ids::uuid[], :bodies::text[]) AS t (id, body)
RETURNING *;

-- name: outbox_insert!
WITH queued AS (
    INSERT INTO ingest.outbox (organization_id, message_id, channel_id, contact_id, arrival)
    SELECT organization_id, id, channel_id, contact_id, arrival FROM ingest.messages
    WHERE organization_id = :organization_id AND id = ANY (:ids::uuid[])
)
SELECT pg_notify('balcao_ingest', 'outbox');

-- name: outbox_channels
SELECT organization_id, channel_id, has_due,
       coalesce(oldest <= now() - make_interval(secs => :send_timeout)
                OR oldest_handed_over <= now() - make_interval(secs => :call_timeout), false) AS has_overdue
FROM ingest.channels_with_outbox();

-- name: outbox_take
-- Only the first message of each thread, which keeps a conversation's messages in order.
WITH taken AS (
    UPDATE ingest.outbox o SET handed_over_at = now(), attempts = o.attempts + 1
    FROM unnest(:organization_ids::uuid[], :channel_ids::uuid[], :limits::integer[]) AS c (organization_id, id, most)
    CROSS JOIN LATERAL (
        SELECT message_id FROM (
            SELECT DISTINCT ON (contact_id) * FROM ingest.outbox
            WHERE organization_id = c.organization_id AND channel_id = c.id
            ORDER BY contact_id, arrival
        ) heads
        WHERE handed_over_at IS NULL AND due_at <= now() AND created_at > now() - make_interval(secs => :send_timeout)
        ORDER BY arrival LIMIT c.most
    ) next
    -- Checked again on the current row, in case another replica took it meanwhile.
    WHERE (o.organization_id, o.message_id) = (c.organization_id, next.message_id)
      AND o.handed_over_at IS NULL AND o.due_at <= now()
    RETURNING o.*
)
SELECT m.organization_id, m.id, m.channel_id, m.body, m.reference, t.address, taken.attempts
FROM taken
JOIN ingest.messages m ON (m.organization_id, m.id) = (taken.organization_id, taken.message_id)
JOIN ingest.threads t ON (t.organization_id, t.contact_id, t.channel_id) = (m.organization_id, m.contact_id, m.channel_id);

-- name: references_set!
UPDATE ingest.messages m SET reference = t.reference
FROM unnest(:organization_id::uuid[], :message_id::uuid[], :reference::text[]) AS t (organization_id, id, reference)
WHERE (m.organization_id, m.id) = (t.organization_id, t.id);

-- name: outbox_postpone!
UPDATE ingest.outbox o SET handed_over_at = NULL, due_at = now() + make_interval(secs => t.delay)
FROM unnest(:organization_ids::uuid[], :message_ids::uuid[], :delays::float8[]) AS t (organization_id, message_id, delay)
WHERE (o.organization_id, o.message_id) = (t.organization_id, t.message_id);

-- name: outbox_expire
DELETE FROM ingest.outbox
WHERE organization_id = ANY (core.named_organizations())
  AND CASE WHEN handed_over_at IS NULL THEN created_at <= now() - make_interval(secs => :send_timeout)
           ELSE handed_over_at <= now() - make_interval(secs => :call_timeout) END
RETURNING organization_id, message_id, handed_over_at IS NOT NULL AS was_handed_over;
