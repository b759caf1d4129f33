-- Run once by psql 15 or newer, as a user who may create roles and databases. The owner migrates and is no superuser.
\set ON_ERROR_STOP on
\getenv password OWNER_DATABASE_PASSWORD
CREATE ROLE balcao_owner LOGIN CREATEROLE PASSWORD :'password';
-- A managed Postgres's admin may give a database only to a role that they belong to.
GRANT balcao_owner TO CURRENT_USER;
CREATE DATABASE balcao OWNER balcao_owner ENCODING 'UTF8' TEMPLATE template0;
