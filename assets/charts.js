// Draws each <canvas data-plot="JSON"> with Chart.js. A plot has a "kind", and may have a "unit".
//
//   time            times (Unix seconds), series
//   rows, columns   labels, series, stacked (how many of the first series share a bar)
//   dots            groups of {label, current, mean, values}: a bar for the mean, a dot for each value
//
// A series is {label, colour, values}, and its colour names a variable of dash.css.
"use strict";

const HEIGHT = 230;
const TIME_STEPS = [1, 5, 15, 30, 60, 180, 360, 720, 1440, 2880, 10080, 20160, 43200, 86400, 129600]
    .map(minutes => 60 * minutes);

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const figure = (value, unit = "") =>
    value.toLocaleString("en", value < 100 ? {maximumSignificantDigits: 3} : {maximumFractionDigits: 0}) + unit;
const instant = seconds => new Date(1000 * seconds).toISOString().replace("T", " ");

const valueAxis = plot => ({
    beginAtZero: true,
    grace: "5%",
    ticks: {
        maxTicksLimit: 6,
        callback: value => value.toLocaleString("en", {notation: "compact", maximumSignificantDigits: 3}) + (plot.unit ?? ""),
    },
});

// Ticks on round times, as many as fit.
function timeAxis(times) {
    const max = times.at(-1), min = Math.min(times[0], max - 120);
    const stepFor = axis => TIME_STEPS.find(step => (max - min) / step <= axis.chart.width / 80) ?? TIME_STEPS.at(-1);

    return {
        type: "linear", min, max,
        afterBuildTicks(axis) {
            const step = stepFor(axis);

            axis.ticks = [];
            for (let value = Math.ceil(min / step) * step; value <= max; value += step)
                axis.ticks.push({value});
        },
        ticks: {
            maxRotation: 0,
            callback: value => value % 86400
                ? instant(value).slice(11, 16)
                : new Date(1000 * value).toLocaleDateString("en", {timeZone: "UTC", month: "short", day: "numeric"}),
        },
    };
}

function time(plot) {
    const y = valueAxis(plot);

    return {
        type: "line",
        data: {
            datasets: plot.series.map((series, index) => ({
                label: series.label,
                data: series.values.map((y, i) => ({x: plot.times[i], y})),
                borderColor: colour(series.colour),
                backgroundColor: colour(series.colour) + "22",
                borderDash: index ? [5, 3] : [],
                borderWidth: 2,
                fill: !index,
                pointRadius: plot.times.length < 20 ? 3 : 0,
            })),
        },
        options: {
            interaction: {mode: "index", intersect: false},
            scales: {x: timeAxis(plot.times), y: {...y, suggestedMax: 1, ticks: {...y.ticks, precision: 0}}},
            plugins: {
                legend: {display: plot.series.length > 1},
                tooltip: {callbacks: {title: items => instant(items[0].parsed.x).slice(0, 16) + " UTC"}},
            },
        },
    };
}

// A version's label is broken before its platform and its class.
const lines = label => label.split(/ (?=\S+__)|__/).map(line => line.length > 22 ? line.slice(0, 21) + "…" : line);

function bars(plot, across) {
    const names = {stacked: true, grid: {display: false}}, values = {...valueAxis(plot), stacked: true, grace: 0};

    if (!across)
        values.ticks.precision = 0;
    return {
        type: "bar",
        height: across ? 80 + 44 * plot.labels.length : HEIGHT,
        data: {
            labels: plot.labels.map(label => across ? lines(label) : figure(label)),
            datasets: plot.series.map((series, index) => ({
                label: series.label,
                data: series.values,
                backgroundColor: colour(series.colour),
                stack: index < plot.stacked ? "shared" : series.label,
            })),
        },
        options: {
            indexAxis: across ? "y" : "x",
            scales: across ? {x: values, y: {...names, ticks: {autoSkip: false, font: {size: 11}}}} : {x: names, y: values},
            plugins: {tooltip: {callbacks: {label: item => `${item.dataset.label}: ${figure(item.raw, plot.unit)}`}}},
        },
    };
}

function dots(plot) {
    const {groups, unit} = plot;
    const tint = group => colour(group.current ? "blue" : "grey");
    const caption = (group, narrow) =>
        [narrow ? group.label.replace(" free", "") : group.label, figure(group.mean, unit), group.current ? "(now)" : ""];

    return {
        type: "bar",
        data: {
            datasets: [
                ...groups.map((group, x) => ({
                    type: "scatter",
                    label: "One task",
                    data: group.values.map((y, i, all) => ({x: x + 0.5 * ((i + 0.5) / all.length - 0.5), y})),
                    backgroundColor: tint(group),
                    borderWidth: 0,
                    pointRadius: 3,
                })),
                {
                    label: "Mean",
                    data: groups.map((group, x) => ({x, y: group.mean})),
                    backgroundColor: groups.map(group => tint(group) + "30"),
                    borderColor: groups.map(tint),
                    borderWidth: {top: 2},
                    barPercentage: 0.6,
                    categoryPercentage: 1,
                    maxBarThickness: 260,
                },
            ],
        },
        options: {
            scales: {
                x: {
                    type: "linear", min: -0.5, max: groups.length - 0.5, offset: false,
                    grid: {display: false},
                    afterBuildTicks: axis => axis.ticks = groups.map((_, value) => ({value})),
                    ticks: {
                        autoSkip: false, maxRotation: 0, color: colour("text"),
                        callback(x) { return caption(groups[x], this.chart.width / groups.length < 120); },
                    },
                },
                y: valueAxis(plot),
            },
            plugins: {
                legend: {display: false},
                tooltip: {callbacks: {title: () => "", label: item => `${item.dataset.label}: ${figure(item.parsed.y, unit)}`}},
            },
        },
    };
}

const KINDS = {time, dots, rows: plot => bars(plot, true), columns: plot => bars(plot, false)};

function drawAll() {
    Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, color: colour("quiet"), borderColor: colour("line")});
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.plugins.legend.labels.boxWidth = 14;
    for (const canvas of document.querySelectorAll("canvas[data-plot]")) {
        const plot = JSON.parse(canvas.dataset.plot);
        const {height = HEIGHT, ...config} = KINDS[plot.kind](plot);

        Chart.getChart(canvas)?.destroy();
        canvas.parentElement.style.height = `${height}px`;
        canvas.closest("figure").classList.add("drawn");
        new Chart(canvas, config);
    }
}

if (window.Chart) {
    drawAll();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
}
