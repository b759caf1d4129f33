-- name: hands_change^
SELECT * FROM assignment.change_hands(:organization_id, :id, :reason, :to, :expected);

-- name: many_hands_change
SELECT * FROM assignment.change_many_hands(:organization_id, :ids, :reason, :to);

-- name: conversation_open^
SELECT * FROM assignment.open_conversation(:organization_id, :contact_id, :channel_id, :new_id);

-- name: colleague_name$
SELECT name FROM directory.colleagues(:user_id);

-- name: conversation_end$
-- Null when the status is not one that this act starts from.
UPDATE assignment.conversations SET status = :status
WHERE organization_id = :organization_id AND id = :id AND (is_current OR :status = 'archived') AND status <> :status
RETURNING id;
