-- The latest restore in this project's past. See model/restoration.h.
ALTER TABLE project
    ADD restore_tag VARBINARY(16) NOT NULL DEFAULT '',
    ADD restore_time BIGINT NOT NULL DEFAULT 0,
    ADD restore_job_id BIGINT NOT NULL DEFAULT 0;
