CREATE SCHEMA metrics;
GRANT USAGE ON SCHEMA metrics TO role_metrics;

-- A projection: everything here can be worked out again from the published views.
CREATE TABLE metrics.conversations (
    organization_id  uuid NOT NULL,
    conversation_id  uuid NOT NULL,
    owner_user_id    uuid,
    assigned_at      timestamptz,
    first_inbound_at timestamptz,
    -- The first outbound message that a member wrote.
    first_reply_at   timestamptz,
    PRIMARY KEY (organization_id, conversation_id)
);
CREATE INDEX conversations_by_assignment ON metrics.conversations (organization_id, owner_user_id, assigned_at)
    WHERE owner_user_id IS NOT NULL;
CREATE INDEX conversations_by_reply ON metrics.conversations (organization_id, owner_user_id, first_reply_at)
    INCLUDE (first_inbound_at) WHERE first_reply_at > first_inbound_at;

ALTER TABLE metrics.conversations ENABLE ROW LEVEL SECURITY;
-- An agent gets their own figures in every visibility mode.
CREATE POLICY own_or_managed ON metrics.conversations FOR SELECT
    USING (
        core.among(organization_id, (SELECT directory.scope('agent')))
        AND (owner_user_id = (SELECT core.caller_user_id()) OR (SELECT cardinality(directory.scope('manager')) > 0))
    );
CREATE POLICY workers_add ON metrics.conversations FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY workers_update ON metrics.conversations FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

GRANT SELECT, INSERT, UPDATE ON metrics.conversations TO role_metrics;

INSERT INTO core.subscriptions
SELECT unnest(ARRAY[
    'message.received', 'message.created', 'message.moved',
    'conversation.claimed', 'conversation.transferred', 'conversation.released', 'conversation.routed'
]), 'metrics.conversations';
