CREATE TABLE assignment.notices (
    organization_id   uuid NOT NULL REFERENCES directory.organizations,
    -- Ordered by time, so it also serves paging.
    id                uuid NOT NULL,
    -- From the catalogue in notices/catalogue.py, which also gives the audience and says what the subject is.
    kind              text NOT NULL,
    audience          text NOT NULL CHECK (audience IN ('managers', 'managers_and_owner', 'recipient')),
    -- No foreign key: a notice outlives its subject.
    subject_id        uuid NOT NULL,
    recipient_user_id uuid,
    created_at        timestamptz NOT NULL DEFAULT now(),
    resolved_at       timestamptz,
    status            text NOT NULL GENERATED ALWAYS AS (
        CASE WHEN resolved_at IS NULL THEN 'open' ELSE 'resolved' END
    ) STORED,
    PRIMARY KEY (organization_id, id),
    FOREIGN KEY (organization_id, recipient_user_id) REFERENCES directory.members,
    CONSTRAINT a_personal_notice_has_a_recipient CHECK ((audience = 'recipient') = (recipient_user_id IS NOT NULL))
);
CREATE UNIQUE INDEX notices_one_open ON assignment.notices (organization_id, kind, subject_id)
    WHERE resolved_at IS NULL AND recipient_user_id IS NULL;
-- Shared and personal notices are listed apart, so that nobody's page reads past their colleagues' transfers.
CREATE INDEX notices_shared ON assignment.notices (status, organization_id, id) WHERE recipient_user_id IS NULL;
CREATE INDEX notices_personal ON assignment.notices (organization_id, recipient_user_id, status, id)
    WHERE recipient_user_id IS NOT NULL;
CREATE INDEX notices_by_age ON assignment.notices (resolved_at, organization_id) WHERE resolved_at IS NOT NULL;

ALTER TABLE assignment.notices ENABLE ROW LEVEL SECURITY;
CREATE POLICY audience ON assignment.notices
    USING (
        core.among(organization_id, (SELECT directory.scope('viewer')))
        AND CASE
            WHEN audience = 'recipient' THEN recipient_user_id = (SELECT core.caller_user_id())
            WHEN core.among(organization_id, (SELECT directory.scope('manager'))) THEN true
            WHEN audience = 'managers_and_owner' THEN (
                SELECT c.assigned_to_user_id = core.caller_user_id() FROM assignment.conversations c
                WHERE c.organization_id = notices.organization_id AND c.id = notices.subject_id
            )
        END
    );
CREATE POLICY workers ON assignment.notices
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY only_workers_raise ON assignment.notices AS RESTRICTIVE FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY only_attendants_resolve ON assignment.notices AS RESTRICTIVE FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('agent'))));
CREATE POLICY only_workers_prune ON assignment.notices AS RESTRICTIVE FOR DELETE
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

GRANT SELECT, DELETE, INSERT (organization_id, id, kind, audience, subject_id, recipient_user_id), UPDATE (resolved_at)
    ON assignment.notices TO role_assignment;

INSERT INTO core.event_subjects VALUES ('notice', 'assignment');
INSERT INTO core.subscriptions
SELECT unnest(ARRAY['channel.disconnected', 'message.failed', 'conversation.transferred']), 'assignment.notices';
