CREATE SCHEMA ingest;
GRANT USAGE ON SCHEMA ingest TO role_ingest, role_assignment, role_metrics;

CREATE TABLE ingest.channels (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    -- Unique by itself too: a webhook's path is all that says whose it is.
    id              uuid NOT NULL UNIQUE,
    provider        text NOT NULL,
    name            text NOT NULL,
    external_id     text NOT NULL,
    base_url        text NOT NULL,
    -- The API key and the webhook secret, encrypted.
    sealed_secrets  bytea NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    CONSTRAINT channels_number_once UNIQUE (organization_id, provider, external_id, base_url)
);

CREATE TABLE ingest.contacts (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    id              uuid NOT NULL,
    name            text,
    phone           text,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id)
);

CREATE TABLE ingest.identities (
    organization_id uuid NOT NULL,
    -- Its kind, a colon and its value, in the one spelling that all its variants share: 'phone:5531995550101'.
    identity        text NOT NULL,
    contact_id      uuid NOT NULL,
    PRIMARY KEY (organization_id, identity),
    FOREIGN KEY (organization_id, contact_id) REFERENCES ingest.contacts
);

-- One contact on one channel.
CREATE TABLE ingest.threads (
    organization_id uuid NOT NULL,
    contact_id      uuid NOT NULL,
    channel_id      uuid NOT NULL,
    -- Proposed here, so that messages are accepted while assignment is down.
    conversation_id uuid NOT NULL,
    -- Where replies go: the exact id that the provider gave last.
    address         text NOT NULL,
    last_inbound_at timestamptz,
    PRIMARY KEY (organization_id, contact_id, channel_id),
    FOREIGN KEY (organization_id, contact_id) REFERENCES ingest.contacts,
    FOREIGN KEY (organization_id, channel_id) REFERENCES ingest.channels
) WITH (fillfactor = 80);

CREATE TABLE ingest.messages (
    organization_id uuid NOT NULL,
    id              uuid NOT NULL,
    arrival         bigint GENERATED ALWAYS AS IDENTITY,
    conversation_id uuid NOT NULL,
    contact_id      uuid NOT NULL,
    channel_id      uuid NOT NULL,
    direction       text NOT NULL CHECK (direction IN ('inbound', 'outbound')),
    kind            text NOT NULL CHECK (kind IN ('text', 'unsupported')),
    body            text NOT NULL,
    status          text NOT NULL CHECK (status IN ('received', 'sending', 'sent', 'delivered', 'read', 'failed')),
    ack             smallint CHECK (ack BETWEEN -1 AND 4),
    external_id     text,
    -- What we gave the provider to say back, so that a receipt finds a message whose send was never answered.
    reference       text,
    sent_at         timestamptz NOT NULL,
    delivered_at    timestamptz,
    read_at         timestamptz,
    error_code      text,
    sent_via        text CHECK (sent_via IN ('user', 'ai', 'integration', 'phone')),
    sent_by_user_id uuid,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, contact_id, channel_id) REFERENCES ingest.threads,
    CONSTRAINT inbound_has_no_ladder CHECK ((direction = 'inbound') = (status = 'received')),
    CONSTRAINT outbound_has_a_sender CHECK ((direction = 'outbound') = (sent_via IS NOT NULL)),
    CONSTRAINT only_a_user_is_named CHECK ((sent_via IS NOT DISTINCT FROM 'user') = (sent_by_user_id IS NOT NULL)),
    CONSTRAINT failure_has_a_code CHECK ((status = 'failed') = (error_code IS NOT NULL))
    -- Room on each page, so that a receipt rewrites the row in place and touches no index.
) WITH (fillfactor = 85);
CREATE UNIQUE INDEX messages_by_external_id ON ingest.messages (organization_id, external_id, channel_id)
    WHERE external_id IS NOT NULL;
CREATE UNIQUE INDEX messages_by_reference ON ingest.messages (organization_id, reference, channel_id)
    WHERE reference IS NOT NULL;
CREATE INDEX messages_by_conversation ON ingest.messages (organization_id, conversation_id, arrival);

-- The messages that are still `sending`.
CREATE TABLE ingest.outbox (
    organization_id uuid NOT NULL,
    message_id      uuid NOT NULL,
    channel_id      uuid NOT NULL,
    contact_id      uuid NOT NULL,
    arrival         bigint NOT NULL,
    attempts        integer NOT NULL DEFAULT 0,
    due_at          timestamptz NOT NULL DEFAULT now(),
    -- Committed before the provider is called. From then on the message may have left, and is never taken again
    -- unless the provider says that it did not.
    handed_over_at  timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, message_id),
    FOREIGN KEY (organization_id, message_id) REFERENCES ingest.messages
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);
CREATE INDEX outbox_in_order ON ingest.outbox (organization_id, channel_id, contact_id, arrival);

CREATE TABLE ingest.send_keys (
    organization_id uuid NOT NULL,
    caller_id       uuid NOT NULL,
    key             text NOT NULL,
    fingerprint     bytea NOT NULL,
    message_ids     uuid[] NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, caller_id, key)
);
CREATE INDEX send_keys_by_age ON ingest.send_keys (organization_id, created_at);

CREATE TABLE ingest.receipts (
    organization_id uuid NOT NULL,
    received_at     timestamptz NOT NULL DEFAULT now(),
    id              bigint GENERATED ALWAYS AS IDENTITY,
    channel_id      uuid NOT NULL,
    external_id     text NOT NULL,
    -- Null while no message has this external id: a receipt can beat the send's response.
    message_id      uuid,
    ack             smallint NOT NULL,
    error_code      text,
    occurred_at     timestamptz NOT NULL,
    -- Whether it changed the status.
    counted         boolean NOT NULL,
    PRIMARY KEY (organization_id, received_at, id)
);
CREATE INDEX receipts_by_message ON ingest.receipts (organization_id, message_id) WHERE message_id IS NOT NULL;
CREATE INDEX receipts_unmatched ON ingest.receipts (organization_id, external_id, channel_id) WHERE message_id IS NULL;

CREATE TABLE ingest.webhooks (
    organization_id uuid NOT NULL,
    -- Ordered by time, so the key also serves pruning.
    id              uuid NOT NULL,
    channel_id      uuid NOT NULL,
    body            bytea NOT NULL,
    -- Why items of it were not applied. Empty when all were.
    problems        jsonb NOT NULL,
    received_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id)
);

-- Lookups, which run before there is a caller.

CREATE FUNCTION ingest.find_channels(p_ids uuid[]) RETURNS SETOF ingest.channels
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT * FROM ingest.channels WHERE id = ANY (p_ids);
END $$;

CREATE FUNCTION ingest.channels_with_outbox()
RETURNS TABLE (organization_id uuid, channel_id uuid, has_due boolean, oldest timestamptz, oldest_handed_over timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT o.organization_id, o.channel_id, bool_or(o.handed_over_at IS NULL AND o.due_at <= now()),
           min(o.created_at) FILTER (WHERE o.handed_over_at IS NULL), min(o.handed_over_at)
    FROM ingest.outbox o GROUP BY 1, 2;
END $$;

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
        AND status = 'sending' AND sent_by_user_id = core.caller_user_id()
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
    );

ALTER TABLE ingest.send_keys ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ingest.send_keys
    USING (core.among(organization_id, (SELECT directory.scope('agent'))) AND caller_id = core.caller_user_id());
CREATE POLICY workers ON ingest.send_keys
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE ingest.receipts ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.receipts
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE ingest.webhooks ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON ingest.webhooks
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

GRANT SELECT, INSERT ON ingest.identities TO role_ingest;
GRANT SELECT, INSERT, UPDATE ON ingest.channels, ingest.contacts, ingest.threads, ingest.messages TO role_ingest;
GRANT SELECT, INSERT, UPDATE, DELETE ON ingest.outbox, ingest.send_keys, ingest.receipts, ingest.webhooks TO role_ingest;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ingest FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ingest.find_channels, ingest.channels_with_outbox TO role_ingest;

-- Published to the other services.

CREATE VIEW ingest.published_contacts WITH (security_invoker) AS
SELECT organization_id, id, name, phone FROM ingest.contacts;
GRANT SELECT (organization_id, id, name, phone) ON ingest.contacts TO role_assignment;
GRANT SELECT ON ingest.published_contacts TO role_assignment;

CREATE VIEW ingest.published_messages WITH (security_invoker) AS
SELECT organization_id, conversation_id, arrival, body FROM ingest.messages;
GRANT SELECT (organization_id, conversation_id, arrival, body) ON ingest.messages TO role_assignment;
GRANT SELECT ON ingest.published_messages TO role_assignment;

CREATE VIEW ingest.published_message_times WITH (security_invoker) AS
SELECT organization_id, id, conversation_id, direction, sent_at, sent_by_user_id FROM ingest.messages;
GRANT SELECT (organization_id, id, conversation_id, direction, sent_at, sent_by_user_id) ON ingest.messages TO role_metrics;
GRANT SELECT ON ingest.published_message_times TO role_metrics;

INSERT INTO core.event_subjects VALUES ('channel', 'ingest'), ('message', 'ingest');
INSERT INTO core.subscriptions VALUES ('conversation.superseded', 'ingest.moves');
