-- What the life cycle keeps. See model/progress.h and model/batch.h.

ALTER TABLE job
    ADD marks VARBINARY(1000) NOT NULL DEFAULT '.', -- an enum mark for each copy
    ADD first_copy SMALLINT NOT NULL DEFAULT 0, -- since it was last retried
    ADD hr_class BIGINT NOT NULL DEFAULT 0,
    ADD cause TINYINT NOT NULL DEFAULT 0, -- with exit_status, its latest failure
    ADD exit_status INT NOT NULL DEFAULT 0,
    ADD troubles SMALLINT NOT NULL DEFAULT 0; -- attempts in a row; above 0 it has a row in trouble

ALTER TABLE batch
    ADD phase TINYINT NOT NULL DEFAULT 0,
    ADD proven BOOL NOT NULL DEFAULT 0,
    ADD early_failures INT NOT NULL DEFAULT 0,
    ADD turnaround DOUBLE NOT NULL DEFAULT 0,
    ADD start_time BIGINT NOT NULL DEFAULT 0,
    ADD pace DOUBLE NOT NULL DEFAULT 0,
    ADD end_time BIGINT NOT NULL DEFAULT 0,
    ADD KEY phase (phase);

-- How many tasks ended badly for each cause, and how many jobs stand failed with it as their last.
CREATE TABLE batch_failure (
    batch_id BIGINT NOT NULL,
    cause TINYINT NOT NULL,
    exit_status INT NOT NULL,
    tasks BIGINT NOT NULL,
    jobs BIGINT NOT NULL,
    example_job_id BIGINT NOT NULL,
    PRIMARY KEY (batch_id, cause, exit_status)
);

-- A cancel or retry that the life cycle has carried out for the jobs below next_job_id.
CREATE TABLE batch_order (
    batch_id BIGINT NOT NULL PRIMARY KEY,
    kind TINYINT NOT NULL,
    next_job_id BIGINT NOT NULL
);

-- Jobs that wait because a validator, an assimilator or the disk failed.
CREATE TABLE trouble (
    batch_id BIGINT NOT NULL,
    job_id BIGINT NOT NULL,
    retry_time BIGINT NOT NULL,
    message VARBINARY(2000) NOT NULL,
    PRIMARY KEY (batch_id, job_id)
);

-- For adaptive apps: valid results in a row. host_version.streak counts what hosts merely claim.
CREATE TABLE host_trust (
    host_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    valid_results BIGINT NOT NULL,
    PRIMARY KEY (host_id, version_id)
);
