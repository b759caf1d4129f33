-- Run by psql as a superuser, once. The owner migrates and is no superuser.
\getenv password OWNER_DATABASE_PASSWORD
CREATE ROLE balcao_owner LOGIN CREATEROLE PASSWORD :'password';
CREATE DATABASE balcao OWNER balcao_owner ENCODING 'UTF8' TEMPLATE template0;
