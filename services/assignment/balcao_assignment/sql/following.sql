-- name: organizations_lock!
SELECT assignment.lock_organizations(:organization_ids);

-- name: resolved_owners_lock^
-- Reopening counts the owner's load, and attendants are locked before conversations.
SELECT user_ids, assignment.lock_attendants(user_ids) FROM (
    SELECT coalesce(array_agg(c.assigned_to_user_id), '{}') AS user_ids
    FROM unnest(:organization_id::uuid[], :contact_id::uuid[]) AS t (organization_id, contact_id)
    CROSS JOIN LATERAL (
        -- Fenced, or the indexes of ended conversations would look as good while they are small.
        SELECT is_live, assigned_to_user_id FROM assignment.conversations
        WHERE (organization_id, contact_id) = (t.organization_id, t.contact_id) AND is_current OFFSET 0
    ) c
    WHERE NOT c.is_live AND c.assigned_to_user_id IS NOT NULL
) owners;

-- name: current_conversations_lock
-- One that is closed while this waits for its lock drops out of the result.
SELECT c.organization_id, c.id, c.contact_id, c.channel_id, c.is_live, c.is_blocked, c.assignee_kind, c.assigned_to_user_id,
       c.waiting_since, c.created_at
FROM unnest(:organization_id::uuid[], :contact_id::uuid[]) AS t (organization_id, contact_id)
JOIN assignment.conversations c USING (organization_id, contact_id)
WHERE c.is_current
ORDER BY c.id FOR NO KEY UPDATE OF c;
