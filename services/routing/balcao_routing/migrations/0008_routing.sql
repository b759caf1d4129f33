CREATE SCHEMA routing;
GRANT USAGE ON SCHEMA routing TO role_routing, role_assignment;

-- An attendant with no row is unavailable.
CREATE TABLE routing.availability (
    organization_id   uuid NOT NULL,
    user_id           uuid NOT NULL,
    is_available      boolean NOT NULL DEFAULT false,
    -- Null means the organization's default.
    capacity          integer CHECK (capacity > 0),
    last_heartbeat_at timestamptz,
    -- When `is_available` last turned false.
    unavailable_since timestamptz,
    -- As the API has it. Null means always.
    schedule          jsonb,
    -- The schedule's coming weeks in real time. Routing works them out, because Postgres may know other zones.
    shifts            tstzmultirange CHECK ((shifts IS NULL) = (schedule IS NULL)),
    renew_at          timestamptz,
    PRIMARY KEY (organization_id, user_id),
    FOREIGN KEY (organization_id, user_id) REFERENCES directory.members
);

-- What one batch of picks was based on. Ids are ordered by time, so the key also serves pruning.
CREATE TABLE routing.decisions (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    id              uuid NOT NULL,
    -- JSON lists of explanations.Standing and decision.Pick, each written as a list. Only ever read whole.
    attendants      text NOT NULL,
    picks           text NOT NULL,
    PRIMARY KEY (organization_id, id)
);

-- When the mere passing of time will give routing something to do.
CREATE TABLE routing.alarms (
    organization_id uuid PRIMARY KEY REFERENCES directory.organizations,
    due_at          timestamptz NOT NULL
);

CREATE FUNCTION routing.organizations_with_alarm_due() RETURNS uuid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN ARRAY(SELECT organization_id FROM routing.alarms WHERE due_at <= now());

-- Published to assignment, for its recheck under the attendant's lock. Null if they are not on duty.
CREATE FUNCTION routing.capacity_on_duty(p_organization_id uuid, p_user_id uuid) RETURNS integer
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT coalesce(a.capacity, p.routing_default_capacity)
        FROM routing.availability a
        JOIN directory.policies() p USING (organization_id)
        JOIN directory.colleagues(p_user_id) m USING (organization_id, user_id)
        WHERE a.organization_id = p_organization_id AND a.user_id = p_user_id AND a.is_available AND m.is_attendant
          AND coalesce(a.shifts @> clock_timestamp(), true)
          AND (p.routing_heartbeat_timeout_seconds = 0
               OR a.last_heartbeat_at > now() - make_interval(secs => p.routing_heartbeat_timeout_seconds))
    );
END $$;

ALTER TABLE routing.availability ENABLE ROW LEVEL SECURITY;
CREATE POLICY members_read ON routing.availability FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))));
CREATE POLICY agents_write_their_own ON routing.availability
    USING (core.among(organization_id, (SELECT directory.scope('agent'))) AND user_id = core.caller_user_id());
CREATE POLICY managers_write ON routing.availability
    USING (core.among(organization_id, (SELECT directory.scope('manager'))));

ALTER TABLE routing.alarms ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON routing.alarms
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE routing.decisions ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON routing.decisions
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

GRANT SELECT, INSERT, DELETE ON routing.decisions TO role_routing;
GRANT SELECT, INSERT, UPDATE ON routing.availability TO role_routing;
GRANT SELECT, INSERT, UPDATE, DELETE ON routing.alarms TO role_routing;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA routing FROM PUBLIC;
GRANT EXECUTE ON FUNCTION routing.organizations_with_alarm_due TO role_routing;
GRANT EXECUTE ON FUNCTION routing.capacity_on_duty TO role_assignment;

INSERT INTO core.event_subjects VALUES ('attendant', 'routing'), ('routing', 'routing');
-- Whatever can add to the queue or make an attendant eligible.
INSERT INTO core.subscriptions
SELECT unnest(ARRAY[
    'conversation.routing_requested', 'conversation.claimed', 'conversation.transferred', 'conversation.resolved',
    'conversation.closed', 'conversation.archived', 'conversation.blocked', 'conversation.unblocked', 'conversation.released',
    'attendant.changed', 'member.role_changed', 'settings.changed', 'routing.due'
]), 'routing.queue';
