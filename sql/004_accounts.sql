-- Consent, statistics, deleted accounts and notices.

ALTER TABLE account
    ADD consent_time BIGINT NOT NULL DEFAULT 0, -- to the terms of use; 0 for never
    ADD listing TINYINT NOT NULL DEFAULT 0; -- enum listing: what the statistics show of it

UPDATE account SET
    weak_key = CONCAT(id, '_', LEFT(SHA2(CONCAT(authenticator, 'weak'), 256), 32)),
    feed_token = CONCAT(id, '_', LEFT(SHA2(CONCAT(authenticator, 'feed'), 256), 32))
    WHERE weak_key = '';

-- Kept for a while, so that statistics sites learn what to drop. See account/erase.h.
CREATE TABLE deleted_account (
    id BIGINT NOT NULL PRIMARY KEY,
    public_cpid VARBINARY(32) NOT NULL,
    time BIGINT NOT NULL,
    sweep_time BIGINT NOT NULL, -- when its hosts are next looked for, or its row is dropped
    KEY (sweep_time)
);

CREATE TABLE deleted_host (
    id BIGINT NOT NULL PRIMARY KEY,
    account_id BIGINT NOT NULL,
    public_cpid VARBINARY(64) NOT NULL,
    KEY (account_id)
);

-- At most one row: when something was last taken out of the statistics, by a choice, ban or deletion.
CREATE TABLE withdrawal (
    id TINYINT NOT NULL PRIMARY KEY,
    time BIGINT NOT NULL
);

CREATE TABLE notice (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    account_id BIGINT NOT NULL, -- 0 for all
    time BIGINT NOT NULL,
    title VARBINARY(200) NOT NULL,
    body VARBINARY(8000) NOT NULL, -- plain text
    link VARBINARY(255) NOT NULL,
    KEY (account_id, time)
);
