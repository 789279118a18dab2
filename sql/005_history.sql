-- Samples of each app's work, for the charts. See db/history.h.
CREATE TABLE history (
    step_seconds INT NOT NULL,
    slot INT NOT NULL,
    app_id BIGINT NOT NULL,
    time BIGINT NOT NULL,
    ready BIGINT NOT NULL, -- jobs, as are the next three
    running BIGINT NOT NULL,
    done BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    backlog BIGINT NOT NULL, -- events that wait for the life cycle
    PRIMARY KEY (step_seconds, slot, app_id)
);
