-- Finds the fetch worker its work, before there is a caller.
CREATE FUNCTION ingest.channels_with_media_due() RETURNS TABLE (organization_id uuid, channel_id uuid)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT m.organization_id, m.channel_id FROM ingest.media m
    WHERE m.state = 'pending' AND m.channel_id IS NOT NULL AND m.due_at <= now() AND m.expires_at IS NULL;
END $$;

REVOKE ALL ON FUNCTION ingest.channels_with_media_due FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ingest.channels_with_media_due TO role_ingest;
