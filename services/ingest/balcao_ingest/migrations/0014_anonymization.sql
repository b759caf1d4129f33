-- Stored webhooks are not indexed by person, so an erased contact's are found by reading them, newest first.
-- The row, and with it the last copy of their identities, goes when that is done.
CREATE TABLE ingest.erasures (
    organization_id uuid NOT NULL,
    contact_id      uuid NOT NULL,
    needles         text[] NOT NULL,
    -- The webhooks from this one on have been read.
    read_down_to    uuid NOT NULL DEFAULT 'ffffffff-ffff-ffff-ffff-ffffffffffff',
    PRIMARY KEY (organization_id, contact_id),
    FOREIGN KEY (organization_id, contact_id) REFERENCES ingest.contacts
);

ALTER TABLE ingest.erasures ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON ingest.erasures
    USING (core.among(organization_id, (SELECT directory.scope('system'))));
GRANT SELECT, UPDATE, DELETE ON ingest.erasures TO role_ingest;

CREATE FUNCTION ingest.organizations_with_erasures() RETURNS uuid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN ARRAY(SELECT DISTINCT organization_id FROM ingest.erasures);

-- What an erased message keeps in place of its provider id, which can hold the phone. A repeat is still recognised.
CREATE FUNCTION ingest.erased_id(external_id text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'erased:' || encode(sha256(convert_to(external_id, 'UTF8')), 'hex');

-- Erases a contact and those merged into it, and returns their ids. Counts, statuses and times stay.
-- Definer, because it rewrites what only workers may. Hold the organization's lock.
CREATE FUNCTION ingest.anonymize_contact(p_organization_id uuid, p_contact_id uuid, p_needles text[]) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    family uuid[];
    files  uuid[];
BEGIN
    IF p_organization_id <> ALL (directory.scope('admin')) THEN
        RAISE insufficient_privilege;
    END IF;
    -- Blocked, so that what is still queued for them fails and does not leave empty.
    WITH erased AS (
        UPDATE ingest.contacts
        SET given_name = NULL, profile_name = NULL, phone = NULL, search_words = '{}', tags = '{}', is_blocked = true,
            anonymized_at = now()
        WHERE organization_id = p_organization_id AND (id = p_contact_id OR merged_into = p_contact_id)
        RETURNING id
    )
    SELECT array_agg(id) INTO family FROM erased;

    INSERT INTO ingest.erasures (organization_id, contact_id, needles)
    SELECT p_organization_id, p_contact_id, p_needles || ARRAY(
        SELECT address FROM ingest.threads
        WHERE organization_id = p_organization_id AND contact_id = ANY (family) AND address <> ''
    );
    DELETE FROM ingest.identities WHERE organization_id = p_organization_id AND contact_id = ANY (family);
    -- Not null, which a send in flight would fill in again.
    UPDATE ingest.threads SET address = '' WHERE organization_id = p_organization_id AND contact_id = ANY (family);

    UPDATE ingest.receipts r SET external_id = ''
    FROM ingest.messages m
    WHERE m.organization_id = p_organization_id AND m.contact_id = ANY (family)
      AND (r.organization_id, r.message_id) = (m.organization_id, m.id);

    files := ARRAY(
        SELECT media_id FROM ingest.messages
        WHERE organization_id = p_organization_id AND contact_id = ANY (family) AND media_id IS NOT NULL
    );
    UPDATE ingest.messages
    SET body = '', search_words = '{}', details = NULL, reactions = NULL, media_id = NULL, quoted_external_id = NULL, quote_handle = NULL,
        reference = NULL, external_id = ingest.erased_id(external_id), deleted_at = coalesce(deleted_at, now())
    WHERE organization_id = p_organization_id AND contact_id = ANY (family);
    UPDATE ingest.reply_drafts SET body = '', status = CASE status WHEN 'pending' THEN 'discarded' ELSE status END
    WHERE organization_id = p_organization_id AND contact_id = ANY (family);
    -- A file that was also sent to someone else is the business's own, and stays.
    UPDATE ingest.media f SET expires_at = now(), filename = NULL, source = NULL
    WHERE organization_id = p_organization_id AND id = ANY (files)
      AND NOT EXISTS (SELECT FROM ingest.messages m WHERE (m.organization_id, m.media_id) = (f.organization_id, f.id));
    -- A fingerprint is a hash of the text, which can be guessed.
    UPDATE ingest.send_keys k SET fingerprint = ''
    WHERE organization_id = p_organization_id AND EXISTS (
        SELECT FROM ingest.messages m
        WHERE m.organization_id = k.organization_id AND m.id = k.message_ids[1] AND m.contact_id = ANY (family)
    );
    RETURN family;
END $$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ingest FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ingest.organizations_with_erasures, ingest.erased_id, ingest.anonymize_contact TO role_ingest;
