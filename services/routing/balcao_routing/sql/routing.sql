-- name: policies
SELECT *, clock_timestamp() AS now FROM directory.policies();

-- name: attendants
-- Those of the transaction's organizations, or just one.
SELECT l.*, coalesce(a.is_available, false) AS is_available, a.capacity, a.last_heartbeat_at
FROM assignment.attendant_loads(:user_id) l
LEFT JOIN routing.availability a USING (organization_id, user_id)
ORDER BY l.user_id;

-- name: availability_set!
-- A null leaves that field as it is.
INSERT INTO routing.availability AS a (organization_id, user_id, is_available, capacity, last_heartbeat_at)
VALUES (:organization_id, :user_id, coalesce(:is_available::boolean, false), :capacity, CASE WHEN :heartbeat::boolean THEN now() END)
ON CONFLICT (organization_id, user_id) DO UPDATE
SET is_available      = coalesce(:is_available, a.is_available),
    capacity          = coalesce(excluded.capacity, a.capacity),
    last_heartbeat_at = greatest(excluded.last_heartbeat_at, a.last_heartbeat_at);

-- name: queue_heads
SELECT q.*, r.*
FROM unnest(:organization_ids::uuid[], :limits::integer[]) AS o (id, most)
CROSS JOIN LATERAL (
    SELECT organization_id, id, queued_since FROM assignment.published_conversations
    WHERE organization_id = o.id AND queued_since IS NOT NULL AND NOT is_blocked
    ORDER BY queued_since, id LIMIT o.most
) q
CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(user_id ORDER BY released_at), '{}') AS released_by,
           coalesce(array_agg(released_at ORDER BY released_at), '{}') AS released_at
    FROM assignment.published_releases WHERE organization_id = q.organization_id AND conversation_id = q.id
) r
ORDER BY q.queued_since, q.id;

-- name: alarm_set!
INSERT INTO routing.alarms AS a (organization_id, due_at) VALUES (:organization_id, :due_at)
ON CONFLICT (organization_id) DO UPDATE SET due_at = least(a.due_at, excluded.due_at);

-- name: alarms_due$
SELECT routing.organizations_with_alarm_due();

-- name: alarms_take
DELETE FROM routing.alarms WHERE organization_id IN (
    SELECT organization_id FROM routing.alarms WHERE due_at <= now() FOR UPDATE SKIP LOCKED
)
RETURNING organization_id;
