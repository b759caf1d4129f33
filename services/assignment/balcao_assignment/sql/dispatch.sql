-- name: conversations_route
SELECT * FROM assignment.route(:organization_id, :conversation_id, :user_id, :decision_id);

-- name: handoff_record^
SELECT * FROM assignment.hand_off(:organization_id, :id, :reason, :urgency, :to, :last_assignment, :decision_id, :asked_by_ai);

-- name: queue_position$
SELECT queue_position FROM assignment.queue_positions(:organization_id, ARRAY[:id::uuid]);

-- name: timeouts_apply
SELECT * FROM assignment.apply_timeouts(:organization_id, :conversation_id, :kind, :since);
