-- The schema. Instants are Unix seconds. Text is bytes: it is compared and returned as it came.
-- The hot tables (ready, task, replica, event) hold only work in hand, so they stay small.
-- Locks are taken in this order: event, job, host, ready, replica, task, the rest, and last project.

-- One row. A generation moves, last in its transaction, with each change that processes must see.
CREATE TABLE project (
    id TINYINT NOT NULL PRIMARY KEY,
    catalog_generation BIGINT NOT NULL DEFAULT 1,
    queue_generation BIGINT NOT NULL DEFAULT 1,
    next_job_id BIGINT NOT NULL DEFAULT 1
);
INSERT INTO project (id) VALUES (1);

-- One row: the member of a Galera cluster that all sessions use. See db/writer.h.
CREATE TABLE writer (
    id TINYINT NOT NULL PRIMARY KEY,
    address VARBINARY(300) NOT NULL,
    term BIGINT NOT NULL
);
INSERT INTO writer VALUES (1, '', 0);

-- One row: the plan_class_spec.xml that was last applied.
CREATE TABLE plan_class_spec (
    id TINYINT NOT NULL PRIMARY KEY,
    xml MEDIUMBLOB NOT NULL
);
INSERT INTO plan_class_spec VALUES (1, '');

CREATE TABLE app (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name VARBINARY(200) NOT NULL UNIQUE,
    title VARBINARY(200) NOT NULL,
    quorum INT NOT NULL,
    adaptive BOOL NOT NULL,
    homogeneity TINYINT NOT NULL,
    max_errors INT NOT NULL,
    max_total INT NOT NULL,
    max_successes INT NOT NULL,
    delay_seconds DOUBLE NOT NULL,
    non_cpu_intensive BOOL NOT NULL,
    validator TINYINT NOT NULL,
    validator_program VARBINARY(4096) NOT NULL,
    assimilator_program VARBINARY(4096) NOT NULL,
    input_template MEDIUMBLOB NOT NULL,
    output_template MEDIUMBLOB NOT NULL
);

CREATE TABLE version (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    app_id BIGINT NOT NULL,
    number INT NOT NULL,
    platform VARBINARY(200) NOT NULL,
    plan_class VARBINARY(63) NOT NULL,
    beta BOOL NOT NULL DEFAULT 0,
    deprecated BOOL NOT NULL DEFAULT 0,
    api_version VARBINARY(15) NOT NULL DEFAULT '',
    file_prefix VARBINARY(255) NOT NULL DEFAULT '',
    dont_throttle BOOL NOT NULL DEFAULT 0,
    needs_network BOOL NOT NULL DEFAULT 0,
    is_wrapper BOOL NOT NULL DEFAULT 0,
    pinned_ncpus DOUBLE NOT NULL DEFAULT 0,
    min_ncpus DOUBLE NOT NULL DEFAULT 0,
    max_ncpus DOUBLE NOT NULL DEFAULT 0,
    UNIQUE (app_id, platform, plan_class, number)
);

CREATE TABLE version_file (
    version_id BIGINT NOT NULL,
    position INT NOT NULL,
    name VARBINARY(255) NOT NULL,
    open_name VARBINARY(255) NOT NULL,
    path VARBINARY(512) NOT NULL,
    urls BLOB NOT NULL, -- one to a line
    bytes BIGINT NOT NULL,
    gzipped_bytes BIGINT NOT NULL,
    md5 BINARY(32) NOT NULL,
    signature VARBINARY(300) NOT NULL,
    main_program BOOL NOT NULL,
    executable BOOL NOT NULL,
    copy_file BOOL NOT NULL,
    PRIMARY KEY (version_id, position),
    KEY (name)
);

CREATE TABLE account (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    email VARBINARY(254) NOT NULL UNIQUE, -- in lower case
    email_hash BINARY(32) NOT NULL,
    name VARBINARY(254) NOT NULL,
    authenticator VARBINARY(255) NOT NULL,
    -- Keys are looked up by this, so that the time a look-up takes says nothing about them.
    key_digest BINARY(32) AS (UNHEX(SHA2(authenticator, 256))) STORED UNIQUE,
    cross_project_id BINARY(32) NOT NULL,
    create_time BIGINT NOT NULL,
    prefs VARBINARY(8000) NOT NULL DEFAULT '',
    credit DOUBLE NOT NULL DEFAULT 0,
    credit_average DOUBLE NOT NULL DEFAULT 0,
    credit_time BIGINT NOT NULL DEFAULT 0
);

-- Whoever adds or removes a host's tasks, or changes its host_version rows, locks this row first.
CREATE TABLE host (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    account_id BIGINT NOT NULL,
    create_time BIGINT NOT NULL,
    rpc_seqno BIGINT NOT NULL DEFAULT 0,
    contact_time BIGINT NOT NULL DEFAULT 0,
    work_request_time BIGINT NOT NULL DEFAULT 0,
    -- 0, or no later than the first moment at which one of its tasks needs expiring. The scheduler
    -- only brings it forward, so most requests leave the index alone; the life cycle resets it.
    check_time BIGINT NOT NULL DEFAULT 0,
    profile_hash BIGINT NOT NULL DEFAULT 0,
    has_mail BOOL NOT NULL DEFAULT 0, -- there are rows for it in trickle_down
    KEY (check_time)
);

-- The host's description, rewritten when it changes.
CREATE TABLE host_profile (
    host_id BIGINT NOT NULL PRIMARY KEY,
    account_id BIGINT NOT NULL,
    cpid VARBINARY(64) NOT NULL,
    domain_name VARBINARY(255) NOT NULL,
    platform VARBINARY(255) NOT NULL,
    os_name VARBINARY(255) NOT NULL,
    gpu_model VARBINARY(255) NOT NULL, -- of its first type
    client_version INT NOT NULL,
    usable_cpus INT NOT NULL,
    usable_memory DOUBLE NOT NULL,
    usable_disk DOUBLE NOT NULL,
    request MEDIUMBLOB NOT NULL, -- COMPRESS() of a request that holds only the description
    KEY (account_id, cpid),
    KEY (usable_memory),
    KEY (usable_disk)
);

-- Written only by the life cycle, and apart from host so that it never holds up a request.
CREATE TABLE host_credit (
    host_id BIGINT NOT NULL PRIMARY KEY,
    credit DOUBLE NOT NULL,
    credit_average DOUBLE NOT NULL,
    credit_time BIGINT NOT NULL
);

CREATE TABLE host_version (
    host_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    samples INT NOT NULL,
    seconds_per_fpop DOUBLE NOT NULL,
    streak INT NOT NULL,
    day INT NOT NULL,
    sent_today INT NOT NULL,
    budget VARBINARY(4000) NOT NULL, -- see model/budget.h
    PRIMARY KEY (host_id, version_id),
    KEY (version_id)
);

-- For adaptive apps: valid results in a row. host_version.streak counts what hosts merely claim.
CREATE TABLE host_trust (
    host_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    valid_results BIGINT NOT NULL,
    PRIMARY KEY (host_id, version_id)
);

CREATE TABLE budget_vote (
    version_id BIGINT NOT NULL,
    gpu_model VARBINARY(255) NOT NULL,
    os VARBINARY(255) NOT NULL,
    account_id BIGINT NOT NULL,
    cpu_load DOUBLE NOT NULL,
    avg_ncpus DOUBLE NOT NULL,
    PRIMARY KEY (version_id, gpu_model, os, account_id)
);

CREATE TABLE submitter (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name VARBINARY(200) NOT NULL UNIQUE,
    share DOUBLE NOT NULL DEFAULT 1
);

-- Charges, decayed to `time`. See struct charge.
CREATE TABLE submitter_usage (
    submitter_id BIGINT NOT NULL PRIMARY KEY,
    cpu DOUBLE NOT NULL,
    memory DOUBLE NOT NULL,
    gpu DOUBLE NOT NULL,
    time BIGINT NOT NULL
);

CREATE TABLE batch (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name VARBINARY(200) NOT NULL UNIQUE,
    app_id BIGINT NOT NULL,
    submitter_id BIGINT NOT NULL,
    priority INT NOT NULL DEFAULT 0, -- among its submitter's batches; higher goes first
    state TINYINT NOT NULL DEFAULT 0, -- enum batch_state; jobs are issued only at 0
    pause_reason VARBINARY(1000) NOT NULL DEFAULT '',
    create_time BIGINT NOT NULL,
    jobs BIGINT NOT NULL DEFAULT 0,
    done BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    cancelled BIGINT NOT NULL DEFAULT 0,
    -- The rest is the life cycle's. See model/batch.h.
    phase TINYINT NOT NULL DEFAULT 0,
    proven BOOL NOT NULL DEFAULT 0,
    early_failures INT NOT NULL DEFAULT 0,
    turnaround DOUBLE NOT NULL DEFAULT 0,
    start_time BIGINT NOT NULL DEFAULT 0,
    pace DOUBLE NOT NULL DEFAULT 0,
    end_time BIGINT NOT NULL DEFAULT 0,
    KEY phase (phase)
);

-- The ids that each submission took. It finds a batch's jobs without an index on job.
CREATE TABLE batch_span (
    batch_id BIGINT NOT NULL,
    first_job_id BIGINT NOT NULL,
    last_job_id BIGINT NOT NULL,
    PRIMARY KEY (batch_id, first_job_id)
);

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

-- The scheduler neither locks nor writes these rows.
CREATE TABLE job (
    id BIGINT NOT NULL PRIMARY KEY,
    name VARBINARY(200) NOT NULL UNIQUE,
    batch_id BIGINT NOT NULL,
    fpops DOUBLE NOT NULL,
    memory_bytes DOUBLE NOT NULL,
    disk_bytes DOUBLE NOT NULL,
    args BLOB NOT NULL,
    inputs BLOB NOT NULL, -- see struct job_text
    state TINYINT NOT NULL DEFAULT 0,
    copies SMALLINT NOT NULL DEFAULT 1, -- made so far; each is in ready or task, or has ended
    -- The rest is the life cycle's. See model/progress.h.
    marks VARBINARY(1000) NOT NULL DEFAULT '.', -- an enum mark for each copy
    first_copy SMALLINT NOT NULL DEFAULT 0, -- since it was last retried
    hr_class BIGINT NOT NULL DEFAULT 0,
    cause TINYINT NOT NULL DEFAULT 0, -- with exit_status, its latest failure
    exit_status INT NOT NULL DEFAULT 0,
    troubles SMALLINT NOT NULL DEFAULT 0 -- attempts in a row; above 0 it has a row in trouble
);

-- Jobs that wait because a validator, an assimilator or the disk failed.
CREATE TABLE trouble (
    batch_id BIGINT NOT NULL,
    job_id BIGINT NOT NULL,
    retry_time BIGINT NOT NULL,
    message VARBINARY(2000) NOT NULL,
    PRIMARY KEY (batch_id, job_id)
);

CREATE TABLE input_file (
    name BINARY(64) NOT NULL PRIMARY KEY,
    uses BIGINT NOT NULL, -- by jobs that are open, or failed and so may be tried again
    keep BOOL NOT NULL, -- no_delete
    KEY (keep, uses)
);

CREATE TABLE queue (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    batch_id BIGINT NOT NULL,
    kind TINYINT NOT NULL,
    size_class INT NOT NULL,
    hr_class BIGINT NOT NULL, -- 0 for any host
    max_turnaround DOUBLE NOT NULL DEFAULT 0, -- of a host that may take a spare copy, in seconds
    -- The queue generation at which it last gained rows, or its batch's state or priority changed.
    generation BIGINT NOT NULL DEFAULT 0,
    UNIQUE (batch_id, kind, size_class, hr_class),
    KEY (generation)
);

-- Copies that wait for a host. Whoever deletes a row has the right to issue it.
CREATE TABLE ready (
    queue_id BIGINT NOT NULL,
    task_id BIGINT NOT NULL,
    PRIMARY KEY (queue_id, task_id)
);

-- The feeders of an external database. See feeder/company.h.
CREATE TABLE feeder (
    id BIGINT NOT NULL PRIMARY KEY,
    end_time BIGINT NOT NULL, -- after which it counts as dead
    busy_lanes MEDIUMBLOB NOT NULL -- ids, with spaces between
);

-- Rows of ready that other feeders leave alone for as long as they have anything else to offer.
CREATE TABLE lease (
    feeder_id BIGINT NOT NULL,
    queue_id BIGINT NOT NULL,
    first_task_id BIGINT NOT NULL,
    last_task_id BIGINT NOT NULL,
    PRIMARY KEY (feeder_id, queue_id, first_task_id)
);

-- Which accounts have a copy of a job whose quorum is above 1. The key keeps replicas apart.
CREATE TABLE replica (
    job_id BIGINT NOT NULL,
    account_id BIGINT NOT NULL,
    PRIMARY KEY (job_id, account_id)
);

-- Copies that a host holds. See struct task.
CREATE TABLE task (
    id BIGINT NOT NULL PRIMARY KEY,
    name VARBINARY(255) NOT NULL,
    host_id BIGINT NOT NULL,
    account_id BIGINT NOT NULL,
    app_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    batch_id BIGINT NOT NULL,
    submitter_id BIGINT NOT NULL,
    hr_class BIGINT NOT NULL,
    nonce BIGINT NOT NULL,
    sent_time BIGINT NOT NULL,
    deadline BIGINT NOT NULL,
    flags TINYINT NOT NULL,
    fpops DOUBLE NOT NULL,
    memory_bytes DOUBLE NOT NULL,
    gpu_type VARBINARY(255) NOT NULL,
    avg_ncpus DOUBLE NOT NULL,
    gpus DOUBLE NOT NULL,
    flops DOUBLE NOT NULL,
    budget_mark BIGINT NOT NULL,
    cpu_charge DOUBLE NOT NULL,
    memory_charge DOUBLE NOT NULL,
    gpu_charge DOUBLE NOT NULL,
    KEY (host_id)
);

-- How each task ended.
CREATE TABLE result (
    task_id BIGINT NOT NULL PRIMARY KEY,
    host_id BIGINT NOT NULL,
    account_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    hr_class BIGINT NOT NULL,
    nonce BIGINT NOT NULL,
    sent_time BIGINT NOT NULL,
    end_time BIGINT NOT NULL,
    avg_ncpus DOUBLE NOT NULL, -- as it was sent
    outcome TINYINT NOT NULL,
    exit_status INT NOT NULL,
    cpu_seconds DOUBLE NOT NULL,
    elapsed_seconds DOUBLE NOT NULL,
    peak_memory_bytes DOUBLE NOT NULL,
    stderr MEDIUMBLOB NOT NULL
);

-- Jobs that the life cycle should look at, once `due` has come; 0 is at once.
CREATE TABLE event (
    app_id BIGINT NOT NULL,
    due BIGINT NOT NULL,
    kind TINYINT NOT NULL,
    task_id BIGINT NOT NULL,
    PRIMARY KEY (app_id, due, kind, task_id)
);

CREATE TABLE trickle_up (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    task_id BIGINT NOT NULL, -- 0 if the host holds no task of this name
    task_name VARBINARY(255) NOT NULL,
    host_id BIGINT NOT NULL,
    time BIGINT NOT NULL, -- by the client's clock
    digest BINARY(32) NOT NULL, -- of name, time and body: a repeat after a lost reply is dropped
    body MEDIUMBLOB NOT NULL,
    UNIQUE (host_id, digest),
    KEY (task_id)
);

CREATE TABLE trickle_down (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    host_id BIGINT NOT NULL,
    task_name VARBINARY(255) NOT NULL,
    time BIGINT NOT NULL,
    body BLOB NOT NULL,
    KEY (host_id)
);
