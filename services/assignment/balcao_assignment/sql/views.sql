-- name: conversation_page
-- By latest activity. Plans are made per call, so the filters that are null fold away.
SELECT id, last_message_at FROM assignment.conversations
WHERE organization_id = :organization_id
  AND is_live = :is_live
  AND (:status::text IS NULL OR status = :status)
  AND (:owner::uuid IS NULL OR assigned_to_user_id = :owner)
  AND (NOT :unowned::boolean OR assigned_to_user_id IS NULL)
  AND (:after_id::uuid IS NULL OR (last_message_at, id) < (:after_last_message_at::timestamptz, :after_id))
ORDER BY last_message_at DESC, id DESC LIMIT :limit;

-- name: queue_page
SELECT id, queued_since FROM assignment.conversations
WHERE organization_id = :organization_id AND queued_since IS NOT NULL
  AND (:status::text IS NULL OR status = :status)
  AND (:after_id::uuid IS NULL OR (queued_since, id) > (:after_queued_since::timestamptz, :after_id))
ORDER BY queued_since, id LIMIT :limit;

-- name: conversation_counts^
SELECT count(*) FILTER (WHERE assigned_to_user_id = :user_id) AS mine, count(queued_since) AS unassigned, count(*) AS all
FROM assignment.conversations
WHERE organization_id = :organization_id AND is_live;

-- name: conversation_details
-- In the order of the ids, without those that the caller cannot see.
WITH c AS MATERIALIZED (
    SELECT * FROM assignment.conversations WHERE organization_id = :organization_id AND id = ANY (:ids::uuid[])
)
SELECT c.id, c.channel_id, c.contact_id, c.status, c.assignee_kind, c.assigned_to_user_id, c.assigned_at,
       c.unread_count_for_assignee, c.last_inbound_at, c.last_message_at, c.created_at,
       (SELECT id FROM assignment.conversations WHERE organization_id = c.organization_id AND id = c.merged_into) AS merged_into,
       q.queue_position, owner.name AS assigned_to_name,
       contact.name AS contact_name, contact.phone AS contact_phone, contact.is_blocked,
       left(latest.body, :preview_length) AS last_message_preview, latest.kind AS last_message_kind
FROM c
LEFT JOIN assignment.queue_positions(:organization_id, ARRAY(SELECT id FROM c WHERE queued_since IS NOT NULL)) q USING (id)
LEFT JOIN directory.colleagues() owner ON owner.user_id = c.assigned_to_user_id
LEFT JOIN LATERAL (
    SELECT name, phone, is_blocked FROM ingest.published_contacts
    WHERE organization_id = c.organization_id AND id = c.contact_id LIMIT 1
) contact ON true
LEFT JOIN LATERAL (
    SELECT body, kind FROM ingest.published_messages
    WHERE organization_id = c.organization_id AND conversation_id = c.id AND direction <> 'internal'
    ORDER BY arrival DESC LIMIT 1
) latest ON true
ORDER BY array_position(:ids, c.id);

-- name: conversation_exists$
SELECT EXISTS (SELECT FROM assignment.conversations WHERE organization_id = :organization_id AND id = :id);

-- name: assignment_event_page
WITH names AS MATERIALIZED (SELECT user_id, name FROM directory.colleagues())
SELECT e.*,
       (SELECT name FROM names WHERE user_id = e.from_user_id) AS from_user_name,
       (SELECT name FROM names WHERE user_id = e.to_user_id) AS to_user_name,
       (SELECT name FROM names WHERE user_id = e.changed_by) AS changed_by_name
FROM assignment.assignment_events e
WHERE organization_id = :organization_id AND conversation_id = :id AND (:after_id::bigint IS NULL OR e.id > :after_id)
ORDER BY e.id LIMIT :limit;
