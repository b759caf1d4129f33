CREATE TABLE assignment.audit_log (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    created_at      timestamptz NOT NULL,
    -- The event's, so that a replay adds nothing.
    id              bigint NOT NULL,
    actor_kind      text NOT NULL CHECK (actor_kind IN ('user', 'token', 'system')),
    actor_id        uuid,
    action          text NOT NULL,
    resource_type   text NOT NULL GENERATED ALWAYS AS (split_part(action, '.', 1)) STORED,
    resource_id     uuid NOT NULL,
    details         jsonb NOT NULL,
    request_id      text,
    PRIMARY KEY (organization_id, created_at, id)
);
CREATE INDEX audit_by_resource ON assignment.audit_log (resource_id, organization_id, created_at, id);
CREATE INDEX audit_by_actor ON assignment.audit_log (actor_id, organization_id, created_at, id) WHERE actor_id IS NOT NULL;
CREATE INDEX audit_by_action ON assignment.audit_log (organization_id, action, created_at, id);
CREATE INDEX audit_by_resource_type ON assignment.audit_log (organization_id, resource_type, created_at, id);

ALTER TABLE assignment.audit_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY managers_read ON assignment.audit_log FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('manager'))));
CREATE POLICY workers_append ON assignment.audit_log FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('system'))));

-- Nobody may update or delete.
GRANT SELECT, INSERT ON assignment.audit_log TO role_assignment;

INSERT INTO core.subscriptions
SELECT unnest(ARRAY[
    'organization.created', 'settings.changed', 'billing.changed', 'token.created', 'token.revoked',
    'member.added', 'member.role_changed', 'member.removed', 'member.password_changed', 'member.password_reset',
    'channel.created', 'channel.changed', 'webhook.replayed',
    'contact.changed', 'contact.blocked', 'contact.unblocked', 'contact.merged', 'contact.anonymized',
    'conversation.claimed', 'conversation.transferred', 'conversation.released', 'conversation.routed',
    'conversation.resolved', 'conversation.closed', 'conversation.archived', 'conversation.tagged',
    'ai.handoff_triggered', 'turn.scheduled', 'turn.cancelled', 'turn.discarded', 'draft.approved', 'draft.discarded',
    'notice.resolved', 'notice.reopened', 'attendant.changed',
    'pipeline.created', 'pipeline.changed', 'pipeline.imported',
    'lead.created', 'lead.changed', 'lead.assigned', 'lead.moved', 'lead.won', 'lead.lost', 'lead.reopened'
]), 'assignment.audit';
