-- Each organization's events, numbered without gaps in the order that they were taken in. So a reader who finds a
-- number missing knows that it was pruned, and no late commit can slip in behind a cursor.
CREATE TABLE assignment.feed (
    organization_id uuid NOT NULL,
    position        bigint NOT NULL,
    -- Who gets it, with the record or the member that decides. See feed/audience.py.
    scope           text NOT NULL CHECK (scope IN ('conversation', 'lead', 'notice', 'everyone', 'reset')),
    subject_id      uuid,
    -- When the transaction that made it true began.
    happened_at     timestamptz NOT NULL,
    -- A balcao.assignment.v1.LiveEvent, without its id.
    payload         bytea NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, position)
);
CREATE INDEX feed_by_age ON assignment.feed (created_at, organization_id);

CREATE TABLE assignment.feed_heads (
    organization_id uuid PRIMARY KEY REFERENCES directory.organizations,
    position        bigint NOT NULL
) WITH (fillfactor = 50);

ALTER TABLE assignment.feed ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON assignment.feed
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
ALTER TABLE assignment.feed_heads ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON assignment.feed_heads
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

GRANT SELECT, INSERT, DELETE ON assignment.feed TO role_assignment;
GRANT SELECT, INSERT, UPDATE ON assignment.feed_heads TO role_assignment;

-- The consumer that keeps conversations also writes the feed, so a message is announced only once it can be read.
INSERT INTO core.subscriptions
SELECT unnest(ARRAY[
    'message.sent', 'message.delivered', 'message.read', 'message.failed', 'message.changed', 'message.noted', 'message.moved',
    'conversation.opened', 'conversation.reopened', 'conversation.resolved', 'conversation.closed', 'conversation.archived',
    'conversation.claimed', 'conversation.transferred', 'conversation.released', 'conversation.routed',
    'conversation.blocked', 'conversation.unblocked', 'conversation.tagged', 'conversation.read',
    'ai.handoff_triggered', 'turn.scheduled', 'turn.cancelled', 'turn.discarded', 'turn.failed',
    'draft.created', 'draft.approved', 'draft.discarded',
    'lead.created', 'lead.changed', 'lead.assigned', 'lead.moved', 'lead.won', 'lead.lost', 'lead.reopened',
    'pipeline.created', 'pipeline.changed', 'notice.opened', 'notice.resolved', 'notice.reopened',
    'contact.changed', 'channel.created', 'channel.changed', 'channel.connected', 'channel.disconnected',
    'attendant.changed', 'member.added', 'member.removed', 'member.role_changed', 'settings.changed'
]), 'assignment.conversations';
