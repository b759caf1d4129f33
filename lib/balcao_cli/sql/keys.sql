-- name: channels_are_hidden$
SELECT row_security_active('ingest.channels');

-- name: channel_ids$
SELECT ARRAY(SELECT id FROM ingest.channels ORDER BY id);

-- name: channel_secrets_lock$
SELECT sealed_secrets FROM ingest.channels WHERE id = :id FOR NO KEY UPDATE;

-- name: channel_secrets_set!
UPDATE ingest.channels SET sealed_secrets = :sealed WHERE id = :id;
