-- name: conversation_ids_used
SELECT c.organization_id, c.id, c.merged_into FROM unnest(:organization_ids::uuid[], :ids::uuid[]) AS t (organization_id, id)
JOIN assignment.conversations c USING (organization_id, id);

-- name: conversations_insert!
INSERT INTO assignment.conversations (organization_id, id, contact_id, channel_id, status, is_blocked, last_message_at)
SELECT * FROM unnest(
    :organization_id::uuid[], :conversation_id::uuid[], :contact_id::uuid[], :channel_id::uuid[], :first_status::text[],
    :is_blocked::boolean[], :last_message_at::timestamptz[]
);

-- name: conversations_reopen
SELECT t.*, assignment.reopen(t.organization_id, t.id, t.owner) AS lost_owner
FROM unnest(:organization_ids::uuid[], :ids::uuid[], :owners::uuid[]) AS t (organization_id, id, owner);

-- name: conversations_touch!
-- Providers deliver late and out of order, so the times only move forward.
-- Grouped, because an UPDATE applies only one match per row.
UPDATE assignment.conversations c
SET last_inbound_at           = greatest(c.last_inbound_at, t.last_inbound_at),
    last_message_at           = greatest(c.last_message_at, t.last_message_at),
    counted_up_to             = greatest(c.counted_up_to, (SELECT max(arrival) FROM unnest(t.arrivals) arrival)),
    unread_count_for_assignee = c.unread_count_for_assignee
                                + (SELECT count(*) FROM unnest(t.arrivals) arrival WHERE arrival > c.read_up_to)
FROM (
    SELECT a.organization_id, a.id, max(last_inbound_at), max(last_message_at), array_agg((
        SELECT arrival FROM ingest.published_messages m WHERE (m.organization_id, m.id) = (a.organization_id, message_id)
    ))
    FROM unnest(
        :organization_id::uuid[], :conversation_id::uuid[], :last_inbound_at::timestamptz[], :last_message_at::timestamptz[],
        :inbound_ids::text[]
    ) AS a (organization_id, id, last_inbound_at, last_message_at, inbound_ids)
    LEFT JOIN unnest(string_to_array(a.inbound_ids, ' ')::uuid[]) message_id ON true
    GROUP BY a.organization_id, a.id
) AS t (organization_id, id, last_inbound_at, last_message_at, arrivals)
WHERE (c.organization_id, c.id) = (t.organization_id, t.id);
