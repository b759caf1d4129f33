-- name: organizations_lock!
SELECT CASE WHEN id = ANY (:exclusive::uuid[]) THEN pg_advisory_xact_lock(core.lock_key('ingest', id))
            ELSE pg_advisory_xact_lock_shared(core.lock_key('ingest', id)) END
FROM unnest(:ids::uuid[]) AS id;

-- name: webhooks_insert!
INSERT INTO ingest.webhooks (organization_id, id, channel_id, body, problems)
SELECT organization_id, id, channel_id, body, problems::jsonb
FROM unnest(:organization_id::uuid[], :id::uuid[], :channel_id::uuid[], :body::bytea[], :problems_json::text[])
    AS t (organization_id, id, channel_id, body, problems);

-- name: identities_find
SELECT i.organization_id, i.identity, c.id, c.name, c.phone
FROM unnest(:organization_ids::uuid[], :identities::text[]) AS t (organization_id, identity)
JOIN ingest.identities i USING (organization_id, identity)
JOIN ingest.contacts c ON (c.organization_id, c.id) = (i.organization_id, i.contact_id);

-- name: contacts_upsert!
INSERT INTO ingest.contacts (organization_id, id, name, phone)
SELECT * FROM unnest(:organization_id::uuid[], :id::uuid[], :name::text[], :phone::text[])
ON CONFLICT (organization_id, id) DO UPDATE SET name = excluded.name, phone = excluded.phone;

-- name: identities_insert!
INSERT INTO ingest.identities (organization_id, identity, contact_id)
SELECT * FROM unnest(:organization_ids::uuid[], :identities::text[], :contact_ids::uuid[]);

-- name: threads_upsert
-- The new proposal is used only for a new thread, or when its conversation has been closed.
INSERT INTO ingest.threads AS t (organization_id, contact_id, channel_id, conversation_id, address, last_inbound_at)
SELECT * FROM unnest(
    :organization_id::uuid[], :contact_id::uuid[], :channel_id::uuid[], :conversation_id::uuid[], :address::text[],
    :last_inbound_at::timestamptz[]
)
ON CONFLICT (organization_id, contact_id, channel_id) DO UPDATE
SET conversation_id = CASE
        WHEN (
            SELECT NOT c.is_current FROM assignment.published_conversations c
            WHERE c.organization_id = t.organization_id AND c.id = t.conversation_id
        ) THEN excluded.conversation_id
        ELSE t.conversation_id
    END,
    address         = CASE WHEN excluded.last_inbound_at < t.last_inbound_at THEN t.address ELSE excluded.address END,
    last_inbound_at = greatest(t.last_inbound_at, excluded.last_inbound_at)
RETURNING contact_id, channel_id, conversation_id;

-- name: inbound_insert
-- Returns only the new ones: the provider's raw id makes a repeat harmless.
INSERT INTO ingest.messages (
    organization_id, id, conversation_id, contact_id, channel_id, external_id, kind, body, sent_at, direction, status
)
SELECT *, 'inbound', 'received' FROM unnest(
    :organization_id::uuid[], :id::uuid[], :conversation_id::uuid[], :contact_id::uuid[], :channel_id::uuid[],
    :external_id::text[], :kind::text[], :body::text[], :sent_at::timestamptz[]
)
ON CONFLICT (organization_id, external_id, channel_id) WHERE external_id IS NOT NULL DO NOTHING
RETURNING organization_id, id, conversation_id, contact_id, channel_id, sent_at;

-- name: messages_move!
WITH moved AS (
    UPDATE ingest.messages SET conversation_id = :to_id
    WHERE organization_id = :organization_id AND id = ANY (:message_ids::uuid[]) AND conversation_id = :from_id
    RETURNING contact_id, channel_id
)
UPDATE ingest.threads SET conversation_id = :to_id
WHERE organization_id = :organization_id AND conversation_id = :from_id
  AND (contact_id, channel_id) IN (SELECT * FROM moved);
