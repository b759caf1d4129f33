-- name: organizations_lock!
SELECT assignment.lock_organizations(:organization_ids);

-- name: resolved_owners_lock^
-- Reopening counts the owner's load, and attendants are locked before conversations.
SELECT user_ids, assignment.lock_attendants(user_ids) FROM (
    SELECT coalesce(array_agg(c.assigned_to_user_id), '{}') AS user_ids
    FROM unnest(:organization_id::uuid[], :contact_id::uuid[], :channel_id::uuid[]) AS t (organization_id, contact_id, channel_id)
    JOIN assignment.conversations c USING (organization_id, contact_id, channel_id)
    WHERE c.is_current AND NOT c.is_live AND c.assigned_to_user_id IS NOT NULL
) owners;

-- name: current_conversations_lock
-- One that is closed while this waits for its lock drops out of the result.
SELECT c.organization_id, c.id, c.contact_id, c.channel_id, c.is_live, c.assigned_to_user_id
FROM unnest(:organization_id::uuid[], :contact_id::uuid[], :channel_id::uuid[]) AS t (organization_id, contact_id, channel_id)
JOIN assignment.conversations c USING (organization_id, contact_id, channel_id)
WHERE c.is_current
ORDER BY c.id FOR NO KEY UPDATE OF c;

-- name: conversation_ids_used
SELECT c.id FROM unnest(:organization_ids::uuid[], :ids::uuid[]) AS t (organization_id, id)
JOIN assignment.conversations c USING (organization_id, id);

-- name: conversations_insert!
INSERT INTO assignment.conversations (organization_id, id, contact_id, channel_id, last_message_at)
SELECT * FROM unnest(
    :organization_id::uuid[], :conversation_id::uuid[], :contact_id::uuid[], :channel_id::uuid[], :last_message_at::timestamptz[]
);

-- name: conversations_reopen
SELECT t.*, assignment.reopen(t.organization_id, t.id, t.owner) AS lost_owner
FROM unnest(:organization_ids::uuid[], :ids::uuid[], :owners::uuid[]) AS t (organization_id, id, owner);

-- name: conversations_touch!
-- Providers deliver late and out of order, so the times only move forward.
UPDATE assignment.conversations c
SET last_inbound_at           = greatest(c.last_inbound_at, t.last_inbound_at),
    last_message_at           = greatest(c.last_message_at, t.last_message_at),
    unread_count_for_assignee = c.unread_count_for_assignee + t.inbound_count
FROM unnest(
    :organization_id::uuid[], :conversation_id::uuid[], :last_inbound_at::timestamptz[], :last_message_at::timestamptz[],
    :inbound_count::integer[]
) AS t (organization_id, id, last_inbound_at, last_message_at, inbound_count)
WHERE (c.organization_id, c.id) = (t.organization_id, t.id);
