-- name: migration_lock!
-- Several replicas may start a migration at once.
SELECT pg_advisory_xact_lock(hashtextextended('balcao.migrate', 0));

-- name: migration_prepare!
CREATE SCHEMA IF NOT EXISTS core;
CREATE TABLE IF NOT EXISTS core.migrations (
    name       text PRIMARY KEY,
    checksum   text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS core.deployment (
    is_the_one  boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    role_prefix text NOT NULL
);

-- name: deployment_prefix$
-- The first prefix stays, because the grants name it.
INSERT INTO core.deployment AS d (role_prefix) VALUES (:proposed)
ON CONFLICT (is_the_one) DO UPDATE SET role_prefix = d.role_prefix
RETURNING role_prefix;

-- name: role_names
SELECT rolname::text AS name FROM pg_roles;

-- name: role_database$
-- Another database that grants something to the role. Sharing it would open each one's data to the other.
SELECT d.datname::text FROM pg_shdepend s JOIN pg_database d ON d.oid = s.dbid
WHERE s.refobjid = to_regrole(:role) AND d.datname <> current_database() LIMIT 1;

-- name: role_password_statement$
SELECT format('ALTER ROLE %I PASSWORD %L', :role::text, :password::text);

-- name: migration_list
SELECT name, checksum FROM core.migrations;

-- name: migration_record!
INSERT INTO core.migrations (name, checksum) VALUES (:name, :checksum);

-- name: migration_is_applied$
SELECT true FROM core.migrations WHERE name = :name;

-- name: has_deployment$
SELECT to_regclass('core.deployment') IS NOT NULL;
