-- What volunteers' own access needs: passwords, weak keys, venues, and their hosts' history.

ALTER TABLE account
    -- crypt(3) of the client's passwd_hash, or '' for an account that has only its key.
    ADD password VARBINARY(255) NOT NULL DEFAULT '',
    -- 'ID_' and 32 hex digits: good for scheduler requests alone. '' for none.
    ADD weak_key VARBINARY(64) NOT NULL DEFAULT '',
    -- Opens the account's notice feed. '' for none.
    ADD feed_token VARBINARY(64) NOT NULL DEFAULT '',
    ADD banned BOOL NOT NULL DEFAULT 0,
    ADD admin BOOL NOT NULL DEFAULT 0,
    ADD venue VARBINARY(63) NOT NULL DEFAULT '', -- of those of its hosts that have none
    -- What goes between the <global_preferences> tags, and its mod_time. 0 for none.
    ADD global_prefs VARBINARY(8000) NOT NULL DEFAULT '',
    ADD global_prefs_time BIGINT NOT NULL DEFAULT 0;

ALTER TABLE host ADD venue VARBINARY(63) NOT NULL DEFAULT '';

-- The last time that a host asked for work for a resource and got none. Written by the scheduler.
CREATE TABLE host_refusal (
    host_id BIGINT NOT NULL,
    resource VARBINARY(255) NOT NULL, -- task.gpu_type: '' for the CPU
    time BIGINT NOT NULL,
    reason VARBINARY(1000) NOT NULL, -- the sentence that the client was sent
    PRIMARY KEY (host_id, resource)
);

ALTER TABLE result ADD KEY host_id (host_id, end_time);
