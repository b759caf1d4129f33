-- Who reads and writes what.

ALTER TABLE ingest.channels ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON ingest.channels
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

ALTER TABLE ingest.contacts ENABLE ROW LEVEL SECURITY;
CREATE POLICY members_read ON ingest.contacts FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))));
CREATE POLICY attendants_add ON ingest.contacts FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('agent'))));
CREATE POLICY attendants_change ON ingest.contacts FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('agent'))));

ALTER TABLE ingest.identities ENABLE ROW LEVEL SECURITY;
CREATE POLICY members_read ON ingest.identities FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))));
CREATE POLICY attendants_add ON ingest.identities FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('agent'))));

ALTER TABLE ingest.threads ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.threads
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY with_its_conversation ON ingest.threads FOR SELECT
    USING ((
        SELECT true FROM assignment.published_conversations c
        WHERE (c.organization_id, c.contact_id, c.channel_id) = (threads.organization_id, threads.contact_id, threads.channel_id)
          AND c.is_current
    ));
CREATE POLICY attendants_write_first ON ingest.threads FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('agent'))) AND address IS NULL AND last_inbound_at IS NULL);

ALTER TABLE ingest.amendments ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.amendments
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE ingest.held_echoes ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.held_echoes
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE ingest.media ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.media
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY with_its_message ON ingest.media FOR SELECT
    USING ((
        SELECT true FROM ingest.messages m WHERE m.organization_id = media.organization_id AND m.media_id = media.id LIMIT 1
    ));
CREATE POLICY own_uploads ON ingest.media
    USING (core.among(organization_id, (SELECT directory.scope('agent'))) AND uploaded_by = core.caller_id());

ALTER TABLE ingest.messages ENABLE ROW LEVEL SECURITY;
CREATE POLICY with_its_conversation ON ingest.messages FOR SELECT
    USING (
        core.among(organization_id, (SELECT directory.scope('viewer')))
        AND CASE WHEN (SELECT directory.sight() = 'all') THEN true ELSE (
            -- Not EXISTS, which the planner may turn into a hash of every conversation in sight.
            SELECT true FROM assignment.published_conversations c
            WHERE c.organization_id = messages.organization_id AND c.id = messages.conversation_id
        ) END
    );
CREATE POLICY workers_add ON ingest.messages FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY workers_change ON ingest.messages FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY attendants_reply ON ingest.messages FOR INSERT
    WITH CHECK (
        core.among(organization_id, (SELECT directory.scope('agent')))
        AND (status = 'sending' OR kind = 'note')
        -- Nobody passes for another sender, and so an `ai` token cannot give itself an authority of its own.
        AND CASE
            WHEN core.caller_kind() = 'user' THEN
                sent_by_user_id = core.caller_user_id() AND authority IS NULL OR sent_via = 'ai' AND authority = 'approved_reply'
            WHEN (SELECT directory.caller_is_ai()) THEN sent_via = 'ai' AND authority LIKE '%\_turn'
            ELSE sent_via = 'integration'
        END
        AND EXISTS (
            SELECT FROM assignment.published_conversations c
            WHERE (c.organization_id, c.id, c.contact_id, c.channel_id)
                = (messages.organization_id, messages.conversation_id, messages.contact_id, messages.channel_id)
        )
    );

ALTER TABLE ingest.outbox ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.outbox
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY attendants_add ON ingest.outbox FOR INSERT
    WITH CHECK (
        core.among(organization_id, (SELECT directory.scope('agent')))
        AND EXISTS (
            SELECT FROM ingest.messages m
            WHERE (m.organization_id, m.id) = (outbox.organization_id, outbox.message_id) AND m.status = 'sending'
        )
        AND (lease_id IS NOT NULL OR NOT (SELECT directory.caller_is_ai()))
    );

ALTER TABLE ingest.send_keys ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ingest.send_keys
    USING (core.among(organization_id, (SELECT directory.scope('agent'))) AND caller_id = core.caller_id());
CREATE POLICY workers ON ingest.send_keys
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE ingest.receipts ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.receipts
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY with_its_message ON ingest.receipts FOR SELECT
    USING ((
        SELECT true FROM ingest.messages m WHERE m.organization_id = receipts.organization_id AND m.id = receipts.message_id
    ));

ALTER TABLE ingest.webhooks ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON ingest.webhooks
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

GRANT SELECT, INSERT ON ingest.identities TO role_ingest;
GRANT SELECT, INSERT, UPDATE ON ingest.channels, ingest.contacts, ingest.threads, ingest.messages TO role_ingest;
GRANT SELECT, INSERT, UPDATE, DELETE
    ON ingest.outbox, ingest.send_keys, ingest.receipts, ingest.webhooks, ingest.held_echoes, ingest.amendments, ingest.media
    TO role_ingest;

-- Published to the other services.

CREATE VIEW ingest.published_contacts WITH (security_invoker) AS
SELECT organization_id, id, name, phone, is_blocked, force_human, merged_into, anonymized_at FROM ingest.contacts;
GRANT SELECT (organization_id, id, name, phone, is_blocked, force_human, merged_into, anonymized_at) ON ingest.contacts
    TO role_assignment;
GRANT SELECT ON ingest.published_contacts TO role_assignment;

CREATE VIEW ingest.published_messages WITH (security_invoker) AS
SELECT organization_id, id, conversation_id, arrival, direction, kind, body, status, sent_via FROM ingest.messages;
GRANT SELECT (organization_id, id, conversation_id, arrival, direction, kind, body, status, sent_via) ON ingest.messages
    TO role_assignment;
GRANT SELECT ON ingest.published_messages TO role_assignment;

CREATE VIEW ingest.published_message_times WITH (security_invoker) AS
SELECT organization_id, id, arrival, conversation_id, channel_id, direction, status, error_code, sent_at, sent_via,
       sent_by_user_id, authority, created_at
FROM ingest.messages;
GRANT SELECT (
    organization_id, id, arrival, conversation_id, channel_id, direction, status, error_code, sent_at, sent_via,
    sent_by_user_id, authority, created_at
) ON ingest.messages TO role_metrics;
GRANT SELECT ON ingest.published_message_times TO role_metrics;

INSERT INTO core.event_subjects VALUES ('channel', 'ingest'), ('contact', 'ingest'), ('message', 'ingest'), ('webhook', 'ingest');
INSERT INTO core.subscriptions VALUES ('conversation.superseded', 'ingest.moves');
