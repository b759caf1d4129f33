-- name: channel_insert^
INSERT INTO ingest.channels (organization_id, id, provider, name, external_id, base_url, sealed_secrets)
VALUES (:organization_id, :id, :provider, :name, :external_id, :base_url, :sealed_secrets)
ON CONFLICT ON CONSTRAINT channels_number_once DO NOTHING
RETURNING *;

-- name: channel_page
SELECT * FROM ingest.channels
WHERE organization_id = :organization_id AND (:after_id::uuid IS NULL OR id > :after_id)
ORDER BY id LIMIT :limit;

-- name: channels_find
SELECT * FROM ingest.find_channels(:ids);
