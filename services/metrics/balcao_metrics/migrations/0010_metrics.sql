CREATE SCHEMA metrics;
GRANT USAGE ON SCHEMA metrics TO role_metrics;

-- These are projections: all of it can be worked out again from the published views.

-- What the fixed figures need of each conversation.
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
CREATE INDEX conversations_by_assignment ON metrics.conversations (organization_id, assigned_at) INCLUDE (owner_user_id)
    WHERE owner_user_id IS NOT NULL;
CREATE INDEX conversations_by_reply ON metrics.conversations (organization_id, first_reply_at)
    INCLUDE (owner_user_id, first_inbound_at) WHERE owner_user_id IS NOT NULL AND first_reply_at IS NOT NULL;
CREATE INDEX conversations_by_owner ON metrics.conversations (organization_id, owner_user_id, assigned_at)
    WHERE owner_user_id IS NOT NULL;
CREATE INDEX conversations_by_start ON metrics.conversations (organization_id, first_inbound_at) INCLUDE (owner_user_id);

-- What happened in a conversation, each credited to the person it happened to, for good. See timeline.py.
CREATE TABLE metrics.facts (
    organization_id uuid NOT NULL,
    conversation_id uuid NOT NULL,
    -- Among the conversation's facts.
    place           integer NOT NULL,
    kind            text NOT NULL,
    user_id         uuid,
    at              timestamptz NOT NULL,
    seconds         float8,
    PRIMARY KEY (organization_id, conversation_id, place)
);
CREATE INDEX facts_by_time ON metrics.facts (organization_id, at) INCLUDE (user_id, kind, seconds);
CREATE INDEX facts_by_user ON metrics.facts (organization_id, user_id, at) WHERE user_id IS NOT NULL;

-- The messages that were sent through Balcão. No index holds the status, so a receipt rewrites the row in place.
CREATE TABLE metrics.sends (
    organization_id uuid NOT NULL,
    message_id      uuid NOT NULL,
    channel_id      uuid NOT NULL,
    sent_at         timestamptz NOT NULL,
    status          text NOT NULL,
    error_code      text,
    PRIMARY KEY (organization_id, message_id)
) WITH (fillfactor = 85);
CREATE INDEX sends_by_time ON metrics.sends (organization_id, sent_at);

-- An agent gets their own figures in every visibility mode. Workers rank above managers.
ALTER TABLE metrics.conversations ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_or_managed ON metrics.conversations FOR SELECT
    USING (
        core.among(organization_id, (SELECT directory.scope('agent')))
        AND ((SELECT cardinality(directory.scope('manager')) > 0) OR owner_user_id = (SELECT core.caller_user_id()))
    );
CREATE POLICY workers ON metrics.conversations
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE metrics.facts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_or_managed ON metrics.facts FOR SELECT
    USING (
        core.among(organization_id, (SELECT directory.scope('agent')))
        AND ((SELECT cardinality(directory.scope('manager')) > 0) OR user_id = (SELECT core.caller_user_id()))
    );
CREATE POLICY workers ON metrics.facts
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE metrics.sends ENABLE ROW LEVEL SECURITY;
CREATE POLICY managers_read ON metrics.sends FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('manager'))));
CREATE POLICY workers ON metrics.sends
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

GRANT SELECT, INSERT, UPDATE, DELETE ON metrics.conversations, metrics.facts, metrics.sends TO role_metrics;

INSERT INTO core.subscriptions
SELECT unnest(ARRAY[
    'message.received', 'message.created', 'message.moved', 'ai.handoff_triggered',
    'conversation.claimed', 'conversation.transferred', 'conversation.released', 'conversation.routed',
    'conversation.resolved', 'conversation.closed', 'conversation.archived'
]), 'metrics.conversations';
INSERT INTO core.subscriptions
SELECT unnest(ARRAY['message.created', 'message.sent', 'message.delivered', 'message.read', 'message.failed']), 'metrics.sends';
