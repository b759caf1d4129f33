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

CREATE FUNCTION ingest.organizations_holding_echoes() RETURNS uuid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN ARRAY(SELECT DISTINCT organization_id FROM ingest.held_echoes);

-- What every member may know of the channels.
CREATE FUNCTION ingest.channel_summaries()
RETURNS TABLE (organization_id uuid, id uuid, name text, provider text, is_connected boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    organizations CONSTANT uuid[] := directory.scope('viewer');
BEGIN
    RETURN QUERY
    SELECT c.organization_id, c.id, c.name, c.provider, c.is_connected FROM ingest.channels c
    WHERE c.organization_id = ANY (organizations);
END $$;

-- Definer, because Postgres uses no GIN index under row-level security. The outer query applies the policy.
CREATE FUNCTION ingest.matching_contacts(p_organization_id uuid, p_words text[], p_tag text) RETURNS SETOF uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF p_organization_id = ANY (directory.scope('viewer')) THEN
        RETURN QUERY
        SELECT id FROM ingest.contacts
        WHERE core.terms(organization_id, search_words, tags) @@ core.terms_query(p_organization_id, p_words, p_tag)
          AND merged_into IS NULL;
    END IF;
END $$;

-- The conversations in which one message has all the words. Uncapped: a cap would be used up by hidden ones.
CREATE FUNCTION ingest.conversations_mentioning(p_organization_id uuid, p_words text[]) RETURNS SETOF uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(p_words) > 0 AND p_organization_id = ANY (directory.scope('viewer')) THEN
        RETURN QUERY
        SELECT DISTINCT conversation_id FROM ingest.messages
        WHERE core.terms(organization_id, search_words, '{}') @@ core.terms_query(p_organization_id, p_words, NULL)
          AND search_words <> '{}';
    END IF;
END $$;

-- Definer, because it moves threads and queued sends, which only workers may touch. Hold the organization's lock.
CREATE FUNCTION ingest.merge_contacts(p_organization_id uuid, p_from uuid, p_to uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF p_organization_id <> ALL (directory.scope('manager')) THEN
        RAISE insufficient_privilege;
    END IF;
    UPDATE ingest.contacts t
    SET given_name   = coalesce(t.given_name, f.given_name),
        profile_name = coalesce(t.profile_name, f.profile_name),
        phone        = coalesce(t.phone, f.phone),
        search_words = ARRAY(SELECT DISTINCT unnest(t.search_words || f.search_words)),
        -- Even past the limit on tags: a merge loses nothing.
        tags         = ARRAY(SELECT DISTINCT unnest(t.tags || f.tags) ORDER BY 1),
        is_blocked   = t.is_blocked OR f.is_blocked,
        force_human  = t.force_human OR f.force_human
    FROM ingest.contacts f
    WHERE (t.organization_id, t.id) = (p_organization_id, p_to) AND (f.organization_id, f.id) = (p_organization_id, p_from);

    UPDATE ingest.contacts SET merged_into = p_to
    WHERE organization_id = p_organization_id AND (id = p_from OR merged_into = p_from);
    UPDATE ingest.identities SET contact_id = p_to WHERE organization_id = p_organization_id AND contact_id = p_from;
    UPDATE ingest.outbox SET contact_id = p_to WHERE organization_id = p_organization_id AND contact_id = p_from;

    INSERT INTO ingest.threads AS t (organization_id, contact_id, channel_id, conversation_id, address, last_inbound_at)
    SELECT organization_id, p_to, channel_id, conversation_id, address, last_inbound_at FROM ingest.threads
    WHERE organization_id = p_organization_id AND contact_id = p_from
    ON CONFLICT (organization_id, contact_id, channel_id) DO UPDATE
    SET address         = CASE WHEN excluded.last_inbound_at > coalesce(t.last_inbound_at, '-infinity')
                               THEN excluded.address ELSE coalesce(t.address, excluded.address) END,
        last_inbound_at = greatest(t.last_inbound_at, excluded.last_inbound_at);
END $$;

-- For metrics. A definer, because the policy on receipts would look up the message of each. Numbers only.
CREATE FUNCTION ingest.stale_receipts(p_organization_id uuid, p_from timestamptz, p_to timestamptz)
RETURNS TABLE (channel_id uuid, stale_receipts bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF p_organization_id = ANY (directory.scope('manager')) THEN
        RETURN QUERY
        SELECT r.channel_id, count(*) FROM ingest.receipts r
        WHERE r.organization_id = p_organization_id AND r.received_at >= p_from AND r.received_at < p_to
          AND NOT r.counted AND r.message_id IS NOT NULL
        GROUP BY r.channel_id;
    END IF;
END $$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ingest FROM PUBLIC;
GRANT EXECUTE ON FUNCTION
    ingest.find_channels, ingest.channels_with_outbox, ingest.organizations_holding_echoes, ingest.channel_summaries,
    ingest.matching_contacts, ingest.merge_contacts
    TO role_ingest;
GRANT EXECUTE ON FUNCTION ingest.channel_summaries, ingest.matching_contacts, ingest.conversations_mentioning
    TO role_assignment;
GRANT EXECUTE ON FUNCTION ingest.channel_summaries, ingest.stale_receipts TO role_metrics;
