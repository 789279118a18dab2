-- Who is signed in to the pages.
CREATE TABLE web_session (
    digest BINARY(64) NOT NULL PRIMARY KEY, -- the SHA-256 of the cookie, in hex
    account_id BIGINT NOT NULL,
    end_time BIGINT NOT NULL,
    KEY (account_id),
    KEY (end_time)
);
