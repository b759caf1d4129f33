CREATE SCHEMA assignment;
GRANT USAGE ON SCHEMA assignment TO role_assignment, role_ingest, role_routing, role_metrics;

CREATE TABLE assignment.conversations (
    organization_id           uuid NOT NULL REFERENCES directory.organizations,
    id                        uuid NOT NULL,
    channel_id                uuid NOT NULL,
    contact_id                uuid NOT NULL,
    status                    text NOT NULL DEFAULT 'open' CHECK (
        status IN ('open', 'pending', 'claimed', 'ai_handling', 'resolved', 'closed', 'archived')
    ),
    assignee_kind             text CHECK (assignee_kind IN ('user', 'ai')),
    assigned_to_user_id       uuid,
    assigned_at               timestamptz,
    unread_count_for_assignee integer NOT NULL DEFAULT 0,
    -- In ingest's arrival order: the last customer message that the count took in, and the last that the owner read.
    -- Either can be ahead, because a message can be read before its event is consumed.
    counted_up_to             bigint NOT NULL DEFAULT 0,
    read_up_to                bigint NOT NULL DEFAULT 0,
    tags                      text[] NOT NULL DEFAULT '{}',
    -- The contact's flag, copied while the conversation is current, so that routing reads it under the row's lock.
    is_blocked                boolean NOT NULL DEFAULT false,
    -- Set when a merge of contacts archived it: the conversation that has its messages now.
    merged_into               uuid,
    last_inbound_at           timestamptz,
    last_message_at           timestamptz NOT NULL,
    created_at                timestamptz NOT NULL DEFAULT now(),
    is_live                   boolean NOT NULL GENERATED ALWAYS AS (
        status IN ('open', 'pending', 'claimed', 'ai_handling')
    ) STORED,
    -- Live or resolved: the customer's next message would land here.
    is_current                boolean NOT NULL GENERATED ALWAYS AS (status NOT IN ('closed', 'archived')) STORED,
    -- The one value that the queue's order and positions come from. Null outside the queue.
    queued_since              timestamptz GENERATED ALWAYS AS (
        CASE WHEN status IN ('open', 'pending') THEN coalesce(last_inbound_at, created_at) END
    ) STORED,
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, assigned_to_user_id) REFERENCES directory.members,
    CONSTRAINT a_person_is_the_owner CHECK (
        (assignee_kind IS NOT DISTINCT FROM 'user') = (assigned_to_user_id IS NOT NULL)
    ),
    CONSTRAINT live_in_exactly_one_place CHECK (
        CASE
            WHEN status IN ('open', 'pending') THEN assignee_kind IS NULL
            WHEN status = 'claimed' THEN assignee_kind IS NOT DISTINCT FROM 'user'
            WHEN status = 'ai_handling' THEN assignee_kind IS NOT DISTINCT FROM 'ai'
            ELSE true
        END
    )
);
CREATE UNIQUE INDEX conversations_current ON assignment.conversations (organization_id, contact_id, channel_id)
    WHERE is_current;
CREATE INDEX conversations_past ON assignment.conversations (organization_id, contact_id) WHERE NOT is_current;
CREATE INDEX conversations_queue ON assignment.conversations (organization_id, queued_since, id)
    WHERE queued_since IS NOT NULL;
CREATE INDEX conversations_live ON assignment.conversations (organization_id, last_message_at, id) WHERE is_live;
CREATE INDEX conversations_held ON assignment.conversations (organization_id, assigned_to_user_id, last_message_at, id)
    WHERE is_live AND assigned_to_user_id IS NOT NULL;
CREATE INDEX conversations_ended ON assignment.conversations (organization_id, status, last_message_at, id)
    WHERE NOT is_live;
CREATE INDEX conversations_ended_by_owner
    ON assignment.conversations (organization_id, assigned_to_user_id, status, last_message_at, id) WHERE NOT is_live;
CREATE INDEX conversations_ended_by_channel
    ON assignment.conversations (organization_id, channel_id, status, last_message_at, id) WHERE NOT is_live;
CREATE INDEX conversations_tagged ON assignment.conversations USING gin (core.terms(organization_id, '{}', tags))
    WHERE tags <> '{}';

CREATE TABLE assignment.assignment_events (
    organization_id uuid NOT NULL,
    conversation_id uuid NOT NULL,
    id              bigint GENERATED ALWAYS AS IDENTITY,
    from_user_id    uuid,
    to_user_id      uuid,
    changed_by      uuid,
    changed_by_token_id uuid CHECK (changed_by_token_id IS NULL OR changed_by IS NULL),
    reason          text NOT NULL CHECK (reason IN ('claim', 'transfer', 'release', 'routing', 'handoff')),
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (organization_id, conversation_id, id),
    FOREIGN KEY (organization_id, conversation_id) REFERENCES assignment.conversations
);
-- The rotation: each attendant's latest assignment.
CREATE INDEX assignment_events_by_receiver ON assignment.assignment_events (organization_id, to_user_id, id)
    WHERE to_user_id IS NOT NULL;

ALTER TABLE assignment.conversations ENABLE ROW LEVEL SECURITY;
CREATE POLICY in_sight ON assignment.conversations FOR SELECT
    USING (
        core.among(organization_id, (SELECT directory.scope('viewer')))
        AND directory.in_sight((SELECT directory.sight()), (SELECT core.caller_user_id()), assigned_to_user_id)
    );
CREATE POLICY attendants_write ON assignment.conversations FOR UPDATE
    USING (
        core.among(organization_id, (SELECT directory.scope('agent')))
        AND directory.in_sight((SELECT directory.sight()), (SELECT core.caller_user_id()), assigned_to_user_id)
    );
CREATE POLICY workers_open ON assignment.conversations FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE assignment.assignment_events ENABLE ROW LEVEL SECURITY;
CREATE POLICY with_its_conversation ON assignment.assignment_events FOR SELECT
    USING ((
        -- Not EXISTS, which the planner may turn into a hash of every conversation in sight.
        SELECT true FROM assignment.conversations c
        WHERE c.organization_id = assignment_events.organization_id AND c.id = assignment_events.conversation_id
    ));

-- No grant covers the owner or the history: only assignment.change_hands writes those, and always both.
GRANT SELECT,
      INSERT (organization_id, id, channel_id, contact_id, status, is_blocked, last_inbound_at, last_message_at),
      UPDATE (
          contact_id, status, is_blocked, merged_into, unread_count_for_assignee, counted_up_to, read_up_to, tags,
          last_inbound_at, last_message_at
      )
    ON assignment.conversations TO role_assignment;
GRANT SELECT ON assignment.assignment_events TO role_assignment;

-- Published to the other services.

CREATE VIEW assignment.published_conversations WITH (security_invoker) AS
SELECT organization_id, id, channel_id, contact_id, status, is_live, is_current, assignee_kind, assigned_to_user_id,
       assigned_at, queued_since, is_blocked, merged_into
FROM assignment.conversations;

GRANT SELECT (
    organization_id, id, channel_id, contact_id, status, is_live, is_current, assignee_kind, assigned_to_user_id,
    assigned_at, queued_since, is_blocked, merged_into
) ON assignment.conversations TO role_ingest, role_routing, role_metrics;
GRANT SELECT ON assignment.published_conversations TO role_assignment, role_ingest, role_routing, role_metrics;

-- Who put each conversation back in the queue, and when. Routing skips them all for a while, not only the latest.
CREATE VIEW assignment.published_releases WITH (security_invoker) AS
SELECT organization_id, conversation_id, changed_by AS user_id, created_at AS released_at
FROM assignment.assignment_events
WHERE reason = 'release' AND changed_by IS NOT NULL;

GRANT SELECT (organization_id, conversation_id, changed_by, reason, created_at) ON assignment.assignment_events TO role_routing;
GRANT SELECT ON assignment.published_releases TO role_routing;

-- Definer, because an agent who counted a colleague's conversations would get zero. Numbers only.
CREATE FUNCTION assignment.attendant_loads(p_user_id uuid DEFAULT NULL)
RETURNS TABLE (organization_id uuid, user_id uuid, name text, live_conversations integer, last_assignment bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT m.organization_id, m.user_id, m.name,
           (SELECT count(*)::integer FROM assignment.conversations c
            WHERE c.organization_id = m.organization_id AND c.assigned_to_user_id = m.user_id AND c.is_live
              AND NOT c.is_blocked),
           (SELECT max(e.id) FROM assignment.assignment_events e
            WHERE e.organization_id = m.organization_id AND e.to_user_id = m.user_id)
    FROM directory.colleagues(p_user_id) m
    WHERE m.is_attendant;
END $$;

-- Definer, because Postgres uses no GIN index under row-level security. The outer query applies the policy.
-- A null p_is_live means either.
CREATE FUNCTION assignment.tagged_conversations(p_organization_id uuid, p_tag text, p_is_live boolean) RETURNS SETOF uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF p_organization_id = ANY (directory.scope('viewer')) THEN
        RETURN QUERY
        SELECT id FROM assignment.conversations
        WHERE core.terms(organization_id, '{}', tags) @@ core.terms_query(p_organization_id, '{}', p_tag) AND tags <> '{}'
          AND (p_is_live IS NULL OR is_live = p_is_live);
    END IF;
END $$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA assignment FROM PUBLIC;
GRANT EXECUTE ON FUNCTION assignment.tagged_conversations TO role_assignment;
GRANT EXECUTE ON FUNCTION assignment.attendant_loads TO role_routing;

INSERT INTO core.event_subjects VALUES ('conversation', 'assignment');
INSERT INTO core.subscriptions
SELECT unnest(ARRAY[
    'message.received', 'message.created', 'contact.merged', 'contact.blocked', 'contact.unblocked', 'contact.anonymized'
]), 'assignment.conversations';
INSERT INTO core.subscriptions
SELECT unnest(ARRAY['member.removed', 'member.role_changed']), 'assignment.conversation_owners';
