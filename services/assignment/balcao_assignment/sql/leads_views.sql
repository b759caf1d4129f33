-- name: lead_page
-- Ids follow the order of creation. Plans are made per call, so the filters that are null fold away.
SELECT id FROM assignment.leads
WHERE organization_id = :organization_id
  AND (:pipeline_id::uuid IS NULL OR pipeline_id = :pipeline_id)
  AND (:stage_id::uuid IS NULL OR stage_id = :stage_id)
  AND (:status::text IS NULL OR status = :status)
  AND (:contact_id::uuid IS NULL OR contact_id = :contact_id)
  AND (:open_for::uuid IS NULL OR contact_id = :open_for AND status = 'open')
  AND (:owner::uuid IS NULL OR owner_user_id = :owner)
  AND (NOT :unowned::boolean OR owner_user_id IS NULL)
  AND (:tag::text IS NULL OR id = ANY (ARRAY(SELECT assignment.tagged_leads(:organization_id, :tag))))
  AND (:after_id::uuid IS NULL OR id < :after_id)
ORDER BY id DESC LIMIT :limit;

-- name: lead_details
SELECT l.id, l.title, l.pipeline_id, l.stage_id, l.contact_id, l.owner_user_id, l.status, l.value::float8, l.tags,
       l.created_at, l.updated_at, l.closed_at, owner.name AS owner_name,
       (SELECT name FROM ingest.published_contacts WHERE organization_id = l.organization_id AND id = l.contact_id) AS contact_name
FROM assignment.leads l
LEFT JOIN directory.colleagues() owner ON owner.user_id = l.owner_user_id
WHERE l.organization_id = :organization_id AND l.id = ANY (:ids::uuid[])
ORDER BY l.id DESC;

-- name: leads_in_sight$
SELECT ARRAY(SELECT id FROM assignment.leads WHERE organization_id = :organization_id AND id = ANY (:ids::uuid[]));

-- name: lead_conversation_contact$
SELECT contact_id FROM assignment.conversations WHERE organization_id = :organization_id AND id = :id;

-- name: lead_event_page
WITH names AS MATERIALIZED (SELECT user_id, name FROM directory.colleagues())
SELECT e.*,
       (SELECT name FROM names WHERE user_id = e.from_user_id) AS from_user_name,
       (SELECT name FROM names WHERE user_id = e.to_user_id) AS to_user_name,
       (SELECT name FROM names WHERE user_id = e.changed_by) AS changed_by_name
FROM assignment.lead_events e
WHERE organization_id = :organization_id AND lead_id = :id AND (:after_id::bigint IS NULL OR e.id > :after_id)
ORDER BY e.id LIMIT :limit;
