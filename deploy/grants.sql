-- The database and the account for a project on an external server, with the only rights that
-- Tender needs. Put in a password of your own, and in place of % the network of your nodes, such as
-- 192.0.2.%. For a socket, use localhost and leave out REQUIRE SSL. See docs/cluster.md.
CREATE DATABASE tender;
CREATE USER 'tender'@'%' IDENTIFIED BY 'CHOOSE A PASSWORD' REQUIRE SSL;
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON tender.* TO 'tender'@'%';
