-- name: member_insert^
INSERT INTO directory.members (organization_id, user_id, email, name, role)
VALUES (:organization_id, :user_id, :email, :name, :role)
ON CONFLICT ON CONSTRAINT members_email_once DO NOTHING
RETURNING user_id, email, name, role, created_at;

-- name: member_page
SELECT user_id, email, name, role, created_at FROM directory.members
WHERE organization_id = :organization_id AND (:after_user_id::uuid IS NULL OR user_id > :after_user_id)
ORDER BY user_id LIMIT :limit;

-- name: colleague_page
SELECT user_id, name, is_attendant FROM directory.colleagues()
WHERE :after_user_id::uuid IS NULL OR user_id > :after_user_id
ORDER BY user_id LIMIT :limit;

-- name: member_self^
SELECT m.user_id, m.email, m.name, m.role, m.created_at, o.name AS organization_name, o.slug, p.visibility_mode
FROM directory.members m
JOIN directory.organizations o USING (organization_id)
JOIN directory.policies() p USING (organization_id)
WHERE m.organization_id = :organization_id AND m.user_id = :user_id;
