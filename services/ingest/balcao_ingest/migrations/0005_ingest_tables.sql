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
    account_id      text,
    -- The API key, the webhook secret and the verify token, encrypted.
    sealed_secrets  bytea NOT NULL,
    -- Null means the provider's default.
    messages_per_minute integer CHECK (messages_per_minute > 0),
    -- When the sends so far would all have left, at that pace.
    paced_until     timestamptz NOT NULL DEFAULT now(),
    is_connected    boolean NOT NULL DEFAULT true,
    disconnection_reason  text,
    connection_changed_at timestamptz,
    -- The latest report, even one that changed nothing. An older one is ignored.
    connection_reported_at timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    CONSTRAINT channels_number_once UNIQUE (external_id, organization_id, provider, base_url)
);

CREATE TABLE ingest.contacts (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    id              uuid NOT NULL,
    -- The team's name for them, which WhatsApp never overwrites.
    given_name      text,
    profile_name    text,
    name            text GENERATED ALWAYS AS (coalesce(given_name, profile_name)) STORED,
    phone           text,
    search_words    text[] NOT NULL DEFAULT '{}',
    tags            text[] NOT NULL DEFAULT '{}',
    is_blocked      boolean NOT NULL DEFAULT false,
    force_human     boolean NOT NULL DEFAULT false,
    -- A merged contact stays as a pointer, with its threads and messages, for whoever still holds its id.
    merged_into     uuid,
    anonymized_at   timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, merged_into) REFERENCES ingest.contacts
);
CREATE INDEX contacts_merged ON ingest.contacts (merged_into, organization_id) WHERE merged_into IS NOT NULL;
CREATE INDEX contacts_search ON ingest.contacts USING gin (core.terms(organization_id, search_words, tags))
    WHERE merged_into IS NULL;

CREATE TABLE ingest.identities (
    organization_id uuid NOT NULL,
    -- Its kind, a colon and its value, in the one spelling that all its variants share: 'phone:5531995550101'.
    identity        text NOT NULL,
    contact_id      uuid NOT NULL,
    PRIMARY KEY (organization_id, identity),
    FOREIGN KEY (organization_id, contact_id) REFERENCES ingest.contacts
);
CREATE INDEX identities_by_contact ON ingest.identities (contact_id, organization_id);

-- One contact on one channel.
CREATE TABLE ingest.threads (
    organization_id uuid NOT NULL,
    contact_id      uuid NOT NULL,
    channel_id      uuid NOT NULL,
    -- Proposed here, so that messages are accepted while assignment is down.
    conversation_id uuid NOT NULL,
    -- Where replies go: the exact id that the provider gave last. Null until it has given one.
    address         text,
    last_inbound_at timestamptz,
    PRIMARY KEY (organization_id, contact_id, channel_id),
    FOREIGN KEY (organization_id, contact_id) REFERENCES ingest.contacts,
    FOREIGN KEY (organization_id, channel_id) REFERENCES ingest.channels
) WITH (fillfactor = 80);

CREATE TABLE ingest.media (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    id              uuid NOT NULL,
    state           text NOT NULL CHECK (state IN ('pending', 'stored', 'failed')),
    mime_type       text NOT NULL,
    filename        text,
    size_bytes      integer,
    error_code      text,
    -- For a file that came with a webhook: where to fetch it, and when to try next.
    channel_id      uuid,
    source          text,
    attempts        integer NOT NULL DEFAULT 0,
    -- The attempts that the provider failed. Only these count towards giving the file up.
    failures        integer NOT NULL DEFAULT 0,
    due_at          timestamptz NOT NULL DEFAULT now(),
    uploaded_by     uuid,
    -- Set while no message needs it: an upload that was not sent, or the file of a deleted message.
    expires_at      timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, channel_id) REFERENCES ingest.channels
);
CREATE INDEX media_pending ON ingest.media (channel_id, organization_id, due_at) WHERE state = 'pending';
CREATE INDEX media_expiring ON ingest.media (expires_at, organization_id) WHERE expires_at IS NOT NULL;

CREATE TABLE ingest.messages (
    organization_id uuid NOT NULL,
    id              uuid NOT NULL,
    arrival         bigint GENERATED ALWAYS AS IDENTITY,
    conversation_id uuid NOT NULL,
    contact_id      uuid NOT NULL,
    channel_id      uuid NOT NULL,
    direction       text NOT NULL CHECK (direction IN ('inbound', 'outbound', 'internal')),
    kind            text NOT NULL CHECK (kind IN (
        'text', 'image', 'audio', 'video', 'document', 'sticker', 'location', 'contacts', 'button', 'template', 'note',
        'unsupported'
    )),
    body            text NOT NULL,
    -- The body's words, folded. Whatever changes the body changes these.
    search_words    text[] NOT NULL DEFAULT '{}',
    media_id        uuid,
    -- The location, cards, button id, template or a note's question, by their names in the API.
    details         jsonb,
    quoted_external_id text,
    quote_handle    text,
    status          text CHECK (status IN ('received', 'sending', 'sent', 'delivered', 'read', 'failed')),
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
    authority       text CHECK (authority IN (
        'inbound_turn', 'case_reply_turn', 'followup_turn', 'operator_turn', 'approved_reply', 'transactional_delivery'
    )),
    -- The AI's turn that wrote it, and when it last left the outbox. Together they show if it outran a takeover.
    turn_id         uuid,
    handed_over_at  timestamptz,
    edited_at       timestamptz,
    deleted_at      timestamptz,
    -- By direction, the latest as {"emoji", "at"}. A removal stays, so that a late repeat cannot bring one back.
    reactions       jsonb,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, contact_id, channel_id) REFERENCES ingest.threads,
    FOREIGN KEY (organization_id, media_id) REFERENCES ingest.media,
    CONSTRAINT inbound_has_no_ladder CHECK ((direction = 'inbound') = (status IS NOT DISTINCT FROM 'received')),
    CONSTRAINT a_note_has_no_status CHECK ((direction = 'internal') = (status IS NULL) AND (direction = 'internal') = (kind = 'note')),
    CONSTRAINT ours_has_a_sender CHECK ((direction <> 'inbound') = (sent_via IS NOT NULL)),
    CONSTRAINT only_a_user_is_named CHECK ((sent_via IS NOT DISTINCT FROM 'user') = (sent_by_user_id IS NOT NULL)),
    CONSTRAINT failure_has_a_code CHECK ((status = 'failed') = (error_code IS NOT NULL))
    -- Room on each page, so that a receipt rewrites the row in place and touches no index.
) WITH (fillfactor = 85);
CREATE UNIQUE INDEX messages_by_external_id ON ingest.messages (organization_id, external_id, channel_id)
    WHERE external_id IS NOT NULL;
CREATE UNIQUE INDEX messages_by_reference ON ingest.messages (organization_id, reference, channel_id)
    WHERE reference IS NOT NULL;
CREATE INDEX messages_by_conversation ON ingest.messages (conversation_id, organization_id, arrival);
CREATE INDEX messages_by_contact ON ingest.messages (contact_id, organization_id);
CREATE INDEX messages_by_media ON ingest.messages (media_id, organization_id) WHERE media_id IS NOT NULL;
CREATE INDEX messages_search ON ingest.messages USING gin (core.terms(organization_id, search_words, '{}'))
    WHERE search_words <> '{}';

-- Edits, deletions and reactions wait here for a message that they overtook.
CREATE TABLE ingest.amendments (
    organization_id uuid NOT NULL,
    channel_id      uuid NOT NULL,
    external_id     text NOT NULL,
    id              bigint GENERATED ALWAYS AS IDENTITY,
    kind            text NOT NULL CHECK (kind IN ('edit', 'deletion', 'reaction')),
    by_business     boolean,
    value           text NOT NULL,
    occurred_at     timestamptz NOT NULL,
    received_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, external_id, channel_id, id)
);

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
    -- For a bubble of an AI's turn: the lease that it needs in order to leave.
    turn_id         uuid,
    lease_id        uuid,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, message_id),
    FOREIGN KEY (organization_id, message_id) REFERENCES ingest.messages
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);
CREATE INDEX outbox_in_order ON ingest.outbox (channel_id, organization_id, contact_id, arrival);

CREATE TABLE ingest.send_keys (
    organization_id uuid NOT NULL,
    caller_id       uuid NOT NULL,
    key             text NOT NULL,
    fingerprint     bytea NOT NULL,
    message_ids     uuid[] NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, caller_id, key)
);
CREATE INDEX send_keys_by_age ON ingest.send_keys (created_at, organization_id);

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
CREATE INDEX receipts_ignored ON ingest.receipts (organization_id, received_at) INCLUDE (channel_id)
    WHERE NOT counted AND message_id IS NOT NULL;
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
    replayed_at     timestamptz,
    PRIMARY KEY (organization_id, id)
);
CREATE INDEX webhooks_with_problems ON ingest.webhooks (organization_id, id) INCLUDE (channel_id) WHERE problems <> '[]';

-- A webhook whose message may be the echo of a send that is still unanswered. It is read again after those sends.
CREATE TABLE ingest.held_echoes (
    organization_id uuid NOT NULL,
    webhook_id      uuid NOT NULL,
    waits_for       uuid[] NOT NULL,
    PRIMARY KEY (organization_id, webhook_id)
);
