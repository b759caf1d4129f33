-- Replies that the AI proposes and a person sends.
CREATE TABLE ingest.reply_drafts (
    organization_id uuid NOT NULL,
    -- Ordered by time, so it also serves paging.
    id              uuid NOT NULL,
    conversation_id uuid NOT NULL,
    contact_id      uuid NOT NULL,
    body            text NOT NULL,
    split           boolean NOT NULL,
    status          text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'approved', 'discarded')),
    decided_by      uuid,
    decided_at      timestamptz,
    -- The bubbles that it was sent as.
    message_ids     uuid[] NOT NULL DEFAULT '{}',
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, contact_id) REFERENCES ingest.contacts
);
CREATE INDEX reply_drafts_by_conversation ON ingest.reply_drafts (organization_id, conversation_id, id);
CREATE INDEX reply_drafts_by_contact ON ingest.reply_drafts (contact_id, organization_id);

ALTER TABLE ingest.reply_drafts ENABLE ROW LEVEL SECURITY;
CREATE POLICY with_its_conversation ON ingest.reply_drafts FOR SELECT
    USING ((
        SELECT true FROM assignment.published_conversations c
        WHERE (c.organization_id, c.id) = (reply_drafts.organization_id, reply_drafts.conversation_id)
    ));
CREATE POLICY the_ai_drafts ON ingest.reply_drafts FOR INSERT
    WITH CHECK (
        core.among(organization_id, (SELECT directory.scope('agent'))) AND (SELECT directory.caller_is_ai())
        AND EXISTS (
            SELECT FROM assignment.published_conversations c
            WHERE (c.organization_id, c.id) = (reply_drafts.organization_id, reply_drafts.conversation_id)
        )
    );
CREATE POLICY people_decide ON ingest.reply_drafts FOR UPDATE
    USING (
        core.among(organization_id, (SELECT directory.scope('agent'))) AND core.caller_kind() = 'user'
        AND EXISTS (
            SELECT FROM assignment.published_conversations c
            WHERE (c.organization_id, c.id) = (reply_drafts.organization_id, reply_drafts.conversation_id)
        )
    );
CREATE POLICY workers_move ON ingest.reply_drafts FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

GRANT SELECT, INSERT (organization_id, id, conversation_id, contact_id, body, split),
      UPDATE (conversation_id, status, decided_by, decided_at, message_ids)
    ON ingest.reply_drafts TO role_ingest;

CREATE VIEW ingest.published_drafts WITH (security_invoker) AS
SELECT organization_id, conversation_id, status FROM ingest.reply_drafts;
GRANT SELECT (organization_id, conversation_id, status) ON ingest.reply_drafts TO role_assignment;
GRANT SELECT ON ingest.published_drafts TO role_assignment;

-- A row for each question of the AI's that nobody has answered.
CREATE VIEW ingest.published_open_questions WITH (security_invoker) AS
SELECT organization_id, conversation_id FROM ingest.messages q
WHERE direction = 'internal' AND details ? 'is_question' AND NOT EXISTS (
    SELECT FROM ingest.messages a
    WHERE (a.organization_id, a.conversation_id) = (q.organization_id, q.conversation_id) AND a.arrival > q.arrival
      AND a.direction = 'internal' AND a.details ->> 'answers_note_id' = q.id::text
);
GRANT SELECT (details) ON ingest.messages TO role_assignment;
GRANT SELECT ON ingest.published_open_questions TO role_assignment;

-- A bubble cannot claim more authority than its lease has, nor borrow the lease of another conversation.
CREATE POLICY by_its_own_lease ON ingest.outbox AS RESTRICTIVE FOR INSERT
    WITH CHECK (
        lease_id IS NULL OR EXISTS (
            SELECT FROM assignment.leases(ARRAY[outbox.organization_id], ARRAY[outbox.turn_id], ARRAY[outbox.lease_id]) l
            JOIN ingest.messages m ON (m.conversation_id, m.authority) = (l.conversation_id, l.kind)
            WHERE (m.organization_id, m.id) = (outbox.organization_id, outbox.message_id)
        )
    );

INSERT INTO core.event_subjects VALUES ('draft', 'ingest'), ('question', 'ingest');
