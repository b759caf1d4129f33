CREATE SCHEMA directory;
GRANT USAGE ON SCHEMA directory TO role_service;

CREATE TABLE directory.organizations (
    organization_id uuid PRIMARY KEY,
    slug            text NOT NULL UNIQUE,
    name            text NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now()
);

-- The settings that a manager may change.
CREATE TABLE directory.settings (
    organization_id                   uuid PRIMARY KEY REFERENCES directory.organizations,
    visibility_mode                   text NOT NULL DEFAULT 'own_and_unassigned'
                                      CHECK (visibility_mode IN ('all', 'own_and_unassigned', 'own')),
    claim_conflict_seconds            integer NOT NULL DEFAULT 60 CHECK (claim_conflict_seconds >= 0),
    routing_mode                      text NOT NULL DEFAULT 'manual'
                                      CHECK (routing_mode IN ('manual', 'round_robin', 'load')),
    routing_backoff_seconds           integer NOT NULL DEFAULT 60 CHECK (routing_backoff_seconds > 0),
    routing_heartbeat_timeout_seconds integer NOT NULL DEFAULT 900 CHECK (routing_heartbeat_timeout_seconds >= 0),
    routing_default_capacity          integer NOT NULL DEFAULT 5 CHECK (routing_default_capacity > 0),
    routing_max_retries               integer NOT NULL DEFAULT 5 CHECK (routing_max_retries >= 0),
    routing_queue_order               text NOT NULL DEFAULT 'last_inbound_at'
                                      CHECK (routing_queue_order IN ('last_inbound_at', 'waiting_since')),
    routing_sticky                    boolean NOT NULL DEFAULT false,
    -- Zero turns each of these three off.
    routing_reassign_after_seconds    integer NOT NULL DEFAULT 0 CHECK (routing_reassign_after_seconds >= 0),
    routing_release_when_offline_seconds integer NOT NULL DEFAULT 0 CHECK (routing_release_when_offline_seconds >= 0),
    routing_auto_resolve_seconds      integer NOT NULL DEFAULT 0 CHECK (routing_auto_resolve_seconds >= 0),
    canonical_conversation_tags       text[] NOT NULL DEFAULT '{}' CHECK (cardinality(canonical_conversation_tags) <= 200)
);

-- The settings that only an admin may read. The name is with the organization, because every member sees it.
CREATE TABLE directory.admin_settings (
    organization_id         uuid PRIMARY KEY REFERENCES directory.organizations,
    timezone                text NOT NULL DEFAULT 'America/Sao_Paulo',
    response_target_seconds integer NOT NULL DEFAULT 300 CHECK (response_target_seconds > 0),
    long_wait_seconds       integer NOT NULL DEFAULT 600 CHECK (long_wait_seconds > 0)
);

-- Also only an admin's.
CREATE TABLE directory.ai_settings (
    organization_id       uuid PRIMARY KEY REFERENCES directory.organizations,
    enabled               boolean NOT NULL DEFAULT false,
    -- Asking for a person and legal threats, in Portuguese, Spanish and English.
    handoff_keywords      text[] NOT NULL DEFAULT ARRAY[
        'atendente', 'humano', 'falar com alguém', 'falar com uma pessoa', 'pessoa de verdade',
        'advogado', 'advogada', 'procon', 'vou processar', 'processar vocês', 'processo judicial', 'ação judicial',
        'hablar con alguien', 'hablar con una persona', 'hablar con un agente', 'hablar con un asesor', 'persona real',
        'abogado', 'abogada', 'demandar', 'demanda judicial', 'acciones legales',
        'human', 'real person', 'talk to a person', 'speak to a person', 'talk to someone', 'speak to someone',
        'talk to an agent', 'speak to an agent', 'lawyer', 'attorney', 'lawsuit', 'legal action', 'sue you'
    ] CHECK (cardinality(handoff_keywords) <= 200),
    lease_seconds         integer NOT NULL DEFAULT 60 CHECK (lease_seconds > 0),
    max_lease_seconds     integer NOT NULL DEFAULT 900 CHECK (max_lease_seconds > 0),
    max_attempts          integer NOT NULL DEFAULT 3 CHECK (max_attempts > 0),
    retry_seconds         integer NOT NULL DEFAULT 1 CHECK (retry_seconds >= 0),
    pickup_seconds        integer NOT NULL DEFAULT 120 CHECK (pickup_seconds > 0),
    burst_seconds         integer NOT NULL DEFAULT 0 CHECK (burst_seconds >= 0),
    phone_silence_seconds integer NOT NULL DEFAULT 3600 CHECK (phone_silence_seconds >= 0)
);

CREATE TABLE directory.billing (
    organization_id uuid PRIMARY KEY REFERENCES directory.organizations,
    plan_name       text,
    contact_name    text,
    contact_email   text
);

CREATE TABLE directory.members (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    user_id         uuid NOT NULL,
    email           text NOT NULL,
    name            text NOT NULL,
    role            text NOT NULL CHECK (role IN ('viewer', 'agent', 'manager', 'admin')),
    created_at      timestamptz NOT NULL DEFAULT now(),
    -- The row stays, so that history keeps their name.
    removed_at      timestamptz,
    PRIMARY KEY (organization_id, user_id)
);
CREATE UNIQUE INDEX members_email_once ON directory.members (organization_id, email) WHERE removed_at IS NULL;

-- Apart from members, so that a person may write their own password and not their own role.
CREATE TABLE directory.passwords (
    organization_id uuid NOT NULL,
    user_id         uuid NOT NULL,
    hash            text NOT NULL,
    PRIMARY KEY (organization_id, user_id),
    FOREIGN KEY (organization_id, user_id) REFERENCES directory.members
);

CREATE TABLE directory.sessions (
    organization_id uuid NOT NULL,
    id              uuid NOT NULL DEFAULT gen_random_uuid(),
    token_hash      bytea NOT NULL UNIQUE,
    user_id         uuid NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    expires_at      timestamptz NOT NULL,
    PRIMARY KEY (organization_id, user_id, id),
    FOREIGN KEY (organization_id, user_id) REFERENCES directory.members
);

-- Tries at a password. The key is a digest of the slug and e-mail as typed, so it need not name anyone who exists,
-- and belongs to no organization. No role can reach the table but through the two functions for it.
CREATE TABLE directory.login_attempts (
    login_key bytea PRIMARY KEY,
    attempts  integer NOT NULL,
    lapses_at timestamptz NOT NULL
);
CREATE INDEX ON directory.login_attempts (lapses_at);
ALTER TABLE directory.login_attempts ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON directory.login_attempts USING (false);

CREATE TABLE directory.api_tokens (
    organization_id uuid NOT NULL REFERENCES directory.organizations,
    id              uuid NOT NULL,
    token_hash      bytea NOT NULL UNIQUE,
    name            text NOT NULL,
    role            text NOT NULL CHECK (role IN ('viewer', 'agent', 'manager', 'admin')),
    kind            text NOT NULL CHECK (kind IN ('integration', 'ai')),
    scopes          text[] NOT NULL CHECK (cardinality(scopes) > 0 AND scopes <@ '{read,write}'),
    created_at      timestamptz NOT NULL DEFAULT now(),
    expires_at      timestamptz,
    -- The row stays, so that the audit log can still name it.
    revoked_at      timestamptz,
    PRIMARY KEY (organization_id, id)
);

-- Scope. Policies call these as `(SELECT f())`, which runs once per statement. They are PL/pgSQL
-- because that keeps its plans between calls.

CREATE FUNCTION directory.rank(role text) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN array_position('{viewer,agent,manager,admin,system}'::text[], role);

-- The caller's role in the organization that they name. It is looked up, not believed, so a change applies at once.
CREATE FUNCTION directory.caller_role() RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF core.caller_kind() = 'token' THEN
        RETURN (
            SELECT role FROM directory.api_tokens
            WHERE organization_id = (core.named_organizations())[1] AND id = core.caller_id()
              AND revoked_at IS NULL AND coalesce(expires_at > now(), true)
        );
    END IF;
    RETURN (
        -- Not in the WHERE, where it would let the plan read the whole team through the index of e-mails.
        SELECT CASE WHEN removed_at IS NULL THEN role END FROM directory.members
        WHERE organization_id = (core.named_organizations())[1] AND user_id = core.caller_user_id()
    );
END $$;

-- The organizations in which the caller is at least p_role. A worker ranks as 'system' in those that it names.
CREATE FUNCTION directory.scope(p_role text) RETURNS uuid[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN CASE
        WHEN core.caller_kind() = 'system' THEN core.named_organizations()
        WHEN directory.rank(directory.caller_role()) >= directory.rank(p_role) THEN (core.named_organizations())[1:1]
        ELSE '{}'
    END;
END $$;

-- The visibility mode as it applies to the caller: it restricts agents only.
CREATE FUNCTION directory.sight() RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    role CONSTANT text := CASE core.caller_kind() WHEN 'system' THEN 'system' ELSE directory.caller_role() END;
BEGIN
    IF role = 'agent' THEN
        RETURN (SELECT visibility_mode FROM directory.settings WHERE organization_id = (core.named_organizations())[1]);
    END IF;
    RETURN CASE WHEN role IS NOT NULL THEN 'all' END;
END $$;

CREATE FUNCTION directory.caller_is_ai() RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    IF core.caller_kind() IS DISTINCT FROM 'token' THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM directory.api_tokens
        WHERE organization_id = (core.named_organizations())[1] AND id = core.caller_id() AND kind = 'ai'
    );
END $$;

-- Whether a record with this owner is in sight. Using p_sight and p_me once each lets the planner inline it.
CREATE FUNCTION directory.in_sight(p_sight text, p_me uuid, p_owner uuid) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN p_owner = p_me THEN true
    ELSE coalesce(p_sight = ANY (CASE WHEN p_owner IS NULL THEN ARRAY['all', 'own_and_unassigned'] ELSE ARRAY['all'] END), false)
END;

-- Published to the other services.

-- What every member may know of the others. Give p_user_id to get just one.
CREATE FUNCTION directory.colleagues(p_user_id uuid DEFAULT NULL)
RETURNS TABLE (organization_id uuid, user_id uuid, name text, is_attendant boolean, is_removed boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('viewer');
BEGIN
    RETURN QUERY
    SELECT m.organization_id, m.user_id, m.name, m.role <> 'viewer' AND m.removed_at IS NULL, m.removed_at IS NOT NULL
    FROM (
        -- In two halves, so that a plan which is reused finds the one by their key.
        SELECT * FROM directory.members m WHERE m.organization_id = ANY (organizations) AND p_user_id IS NULL
        UNION ALL
        SELECT * FROM directory.members m WHERE m.organization_id = ANY (organizations) AND m.user_id = p_user_id
    ) m;
END $$;

-- Whoever the audit log may name, removed members and revoked tokens included.
CREATE FUNCTION directory.actor_names() RETURNS TABLE (organization_id uuid, id uuid, name text)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('manager');
BEGIN
    RETURN QUERY
    SELECT m.organization_id, m.user_id, m.name FROM directory.members m WHERE m.organization_id = ANY (organizations)
    UNION ALL
    SELECT t.organization_id, t.id, t.name FROM directory.api_tokens t WHERE t.organization_id = ANY (organizations);
END $$;

-- Who an imported lead can be given to. Addresses are the team resource, so below manager only one's own shows.
CREATE FUNCTION directory.attendant_logins() RETURNS TABLE (organization_id uuid, user_id uuid, name text, email text)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('viewer');
    managed CONSTANT uuid[] := CASE WHEN NOT directory.caller_is_ai() THEN directory.scope('manager') END;
BEGIN
    RETURN QUERY
    SELECT m.organization_id, m.user_id, m.name,
           CASE WHEN m.organization_id = ANY (managed) OR m.user_id = core.caller_user_id() THEN m.email END
    FROM directory.members m
    WHERE m.organization_id = ANY (organizations) AND m.role <> 'viewer' AND m.removed_at IS NULL;
END $$;

-- The settings, for a service that must apply them to a caller who may not read them.
CREATE FUNCTION directory.policies() RETURNS SETOF directory.settings
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('viewer');
BEGIN
    RETURN QUERY SELECT * FROM directory.settings s WHERE s.organization_id = ANY (organizations);
END $$;

CREATE FUNCTION directory.ai_policies() RETURNS SETOF directory.ai_settings
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('viewer');
BEGIN
    RETURN QUERY SELECT * FROM directory.ai_settings s WHERE s.organization_id = ANY (organizations);
END $$;

CREATE FUNCTION directory.report_policies() RETURNS SETOF directory.admin_settings
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('agent');
BEGIN
    RETURN QUERY SELECT * FROM directory.admin_settings s WHERE s.organization_id = ANY (organizations);
END $$;

-- How these people and tokens stand now, for their open streams. One whose credential has ended gets no row.
CREATE FUNCTION directory.standings(p_organization_id uuid, p_ids uuid[], p_session_ids uuid[])
RETURNS TABLE (id uuid, session_id uuid, is_manager boolean, sees_unowned boolean, sees_colleagues boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF p_organization_id <> ALL (directory.scope('system')) THEN
        RAISE insufficient_privilege;
    END IF;
    RETURN QUERY
    SELECT w.id, w.session_id, directory.rank(r.role) >= directory.rank('manager'),
           directory.in_sight(sight, w.id, NULL), directory.in_sight(sight, w.id, gen_random_uuid())
    FROM unnest(p_ids, p_session_ids) AS w (id, session_id)
    CROSS JOIN LATERAL (
        SELECT m.role FROM directory.members m JOIN directory.sessions s USING (organization_id, user_id)
        WHERE (s.organization_id, s.user_id, s.id) = (p_organization_id, w.id, w.session_id) AND s.expires_at > now()
          AND m.removed_at IS NULL
        UNION ALL
        SELECT t.role FROM directory.api_tokens t
        WHERE (t.organization_id, t.id) = (p_organization_id, w.id) AND t.revoked_at IS NULL AND coalesce(t.expires_at > now(), true)
    ) r
    CROSS JOIN LATERAL (
        SELECT CASE r.role WHEN 'agent' THEN visibility_mode ELSE 'all' END FROM directory.settings
        WHERE organization_id = p_organization_id
    ) AS mode (sight);
END $$;

-- Lookups, which run before there is a caller.

CREATE FUNCTION directory.find_login(p_slug text, p_email text)
RETURNS TABLE (organization_id uuid, user_id uuid, role text, hash text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT m.organization_id, m.user_id, m.role, p.hash
    FROM directory.organizations o
    JOIN directory.members m ON m.organization_id = o.organization_id
    JOIN directory.passwords p ON (p.organization_id, p.user_id) = (m.organization_id, m.user_id)
    WHERE o.slug = p_slug AND m.email = p_email AND m.removed_at IS NULL;
END;

-- Counts an attempt. Returns null if it may go ahead, or else the seconds until one may.
CREATE FUNCTION directory.count_login_attempt(p_key bytea, p_limit integer, p_window interval) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counted directory.login_attempts;
BEGIN
    INSERT INTO directory.login_attempts AS a VALUES (p_key, 1, now() + p_window)
    ON CONFLICT (login_key) DO UPDATE SET
        attempts = CASE WHEN a.lapses_at <= now() THEN 1 ELSE least(a.attempts, p_limit) + 1 END,
        lapses_at = CASE WHEN a.lapses_at <= now() THEN excluded.lapses_at ELSE a.lapses_at END
    RETURNING * INTO counted;
    -- An attempt adds at most one row and clears several, so the table never outgrows its busiest window.
    DELETE FROM directory.login_attempts WHERE login_key = ANY (ARRAY(
        SELECT login_key FROM directory.login_attempts WHERE lapses_at <= now()
        ORDER BY lapses_at LIMIT 20 FOR UPDATE SKIP LOCKED
    ));
    RETURN CASE WHEN counted.attempts > p_limit
        THEN greatest(1, ceil(extract(epoch FROM counted.lapses_at - clock_timestamp())))
    END;
END $$;

CREATE FUNCTION directory.forget_login_attempts(p_key bytea) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    DELETE FROM directory.login_attempts WHERE login_key = p_key;
END;

-- Sessions and API tokens. The id is the member's or the token's.
CREATE FUNCTION directory.find_credentials(p_token_hashes bytea[])
RETURNS TABLE (token_hash bytea, organization_id uuid, id uuid, role text, session_id uuid, token_kind text, scopes text[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT s.token_hash, m.organization_id, m.user_id, m.role, s.id, NULL::text, NULL::text[]
    FROM directory.sessions s
    CROSS JOIN LATERAL (
        SELECT * FROM directory.members m WHERE (m.organization_id, m.user_id) = (s.organization_id, s.user_id) LIMIT 1
    ) m
    WHERE s.token_hash = ANY (p_token_hashes) AND s.expires_at > now() AND m.removed_at IS NULL
    UNION ALL
    SELECT t.token_hash, t.organization_id, t.id, t.role, NULL, t.kind, t.scopes FROM directory.api_tokens t
    WHERE t.token_hash = ANY (p_token_hashes) AND t.revoked_at IS NULL AND coalesce(t.expires_at > now(), true);
END $$;

CREATE FUNCTION directory.organization_ids() RETURNS uuid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN ARRAY(SELECT organization_id FROM directory.organizations);

-- A definer, so that an admin can replace a hash and end sessions without being able to read either.
CREATE FUNCTION directory.reset_password(p_organization_id uuid, p_user_id uuid, p_hash text, p_kept_session uuid)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF core.caller_user_id() IS NULL OR NOT core.among(p_organization_id, directory.scope('admin')) THEN
        RAISE insufficient_privilege USING MESSAGE = 'only an admin resets a password';
    END IF;
    INSERT INTO directory.passwords (organization_id, user_id, hash)
    SELECT organization_id, user_id, p_hash FROM directory.members
    WHERE organization_id = p_organization_id AND user_id = p_user_id AND removed_at IS NULL
    ON CONFLICT (organization_id, user_id) DO UPDATE SET hash = excluded.hash;
    DELETE FROM directory.sessions
    WHERE organization_id = p_organization_id AND user_id = p_user_id AND id IS DISTINCT FROM p_kept_session;
END $$;

-- What holds for every edit of a member, whichever query makes it. A definer, because it must count all admins and
-- delete secrets that no admin may read.
CREATE FUNCTION directory.guard_member() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The policy is not enough: a statement that waited for this row still has the role that it began with.
    IF NEW.user_id = core.caller_user_id() AND directory.rank(NEW.role) > directory.rank(OLD.role) THEN
        RAISE insufficient_privilege USING MESSAGE = 'nobody promotes themselves';
    END IF;
    IF OLD.role = 'admin' AND OLD.removed_at IS NULL AND (NEW.role <> 'admin' OR NEW.removed_at IS NOT NULL) THEN
        -- Lock in one statement and look in the next, to see what the lock's last holder did.
        PERFORM pg_advisory_xact_lock(core.lock_key('team', OLD.organization_id));
        IF NOT EXISTS (
            SELECT FROM directory.members
            WHERE organization_id = OLD.organization_id AND user_id <> OLD.user_id AND role = 'admin' AND removed_at IS NULL
        ) THEN
            RAISE check_violation USING MESSAGE = 'an organization keeps an admin', CONSTRAINT = 'last_admin';
        END IF;
    END IF;
    IF NEW.removed_at IS NOT NULL THEN
        DELETE FROM directory.passwords WHERE organization_id = OLD.organization_id AND user_id = OLD.user_id;
        DELETE FROM directory.sessions WHERE organization_id = OLD.organization_id AND user_id = OLD.user_id;
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER guard BEFORE UPDATE ON directory.members FOR EACH ROW EXECUTE FUNCTION directory.guard_member();

ALTER TABLE directory.organizations ENABLE ROW LEVEL SECURITY;
CREATE POLICY members_read ON directory.organizations FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))));
CREATE POLICY operators_create ON directory.organizations FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('system'))));
CREATE POLICY admins_rename ON directory.organizations FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

ALTER TABLE directory.admin_settings ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON directory.admin_settings
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

ALTER TABLE directory.ai_settings ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON directory.ai_settings
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

ALTER TABLE directory.billing ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON directory.billing
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));

ALTER TABLE directory.settings ENABLE ROW LEVEL SECURITY;
CREATE POLICY managers ON directory.settings
    USING (core.among(organization_id, (SELECT directory.scope('manager'))));

ALTER TABLE directory.members ENABLE ROW LEVEL SECURITY;
CREATE POLICY self_reads ON directory.members FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))) AND user_id = core.caller_user_id());
CREATE POLICY managers_read ON directory.members FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('manager'))) AND NOT (SELECT directory.caller_is_ai()));
CREATE POLICY admins_add ON directory.members FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('admin'))));
CREATE POLICY admins_edit ON directory.members FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('admin'))) AND removed_at IS NULL)
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('admin'))));

ALTER TABLE directory.passwords ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON directory.passwords
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))) AND user_id = core.caller_user_id());
CREATE POLICY admins_set_the_first ON directory.passwords FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('admin'))) AND core.caller_kind() <> 'token');

ALTER TABLE directory.sessions ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON directory.sessions
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))) AND user_id = core.caller_user_id());
CREATE POLICY workers ON directory.sessions
    USING (core.among(organization_id, (SELECT directory.scope('system'))));

ALTER TABLE directory.api_tokens ENABLE ROW LEVEL SECURITY;
CREATE POLICY self_reads ON directory.api_tokens FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('viewer'))) AND id = core.caller_id());
CREATE POLICY admins_read ON directory.api_tokens FOR SELECT
    USING (core.among(organization_id, (SELECT directory.scope('admin'))));
CREATE POLICY people_make ON directory.api_tokens FOR INSERT
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('admin'))) AND core.caller_kind() <> 'token');
CREATE POLICY admins_revoke ON directory.api_tokens FOR UPDATE
    USING (core.among(organization_id, (SELECT directory.scope('admin'))) AND revoked_at IS NULL)
    WITH CHECK (core.among(organization_id, (SELECT directory.scope('admin'))));

GRANT SELECT, INSERT, UPDATE (revoked_at) ON directory.api_tokens TO role_directory;
GRANT SELECT, INSERT, UPDATE (name) ON directory.organizations TO role_directory;
GRANT SELECT, INSERT, UPDATE (role, removed_at) ON directory.members TO role_directory;
GRANT SELECT, INSERT, UPDATE
    ON directory.settings, directory.admin_settings, directory.ai_settings, directory.billing, directory.passwords
    TO role_directory;
GRANT SELECT, INSERT, DELETE ON directory.sessions TO role_directory;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA directory FROM PUBLIC;
GRANT EXECUTE ON FUNCTION
    directory.scope, directory.sight, directory.in_sight, directory.colleagues, directory.policies,
    directory.organization_ids, directory.actor_names, directory.attendant_logins, directory.caller_is_ai,
    directory.ai_policies
    TO role_service;
GRANT EXECUTE ON FUNCTION
    directory.find_login, directory.find_credentials, directory.count_login_attempt, directory.forget_login_attempts,
    directory.reset_password
    TO role_directory;
GRANT EXECUTE ON FUNCTION directory.report_policies TO role_metrics;
GRANT EXECUTE ON FUNCTION directory.standings TO role_assignment;
