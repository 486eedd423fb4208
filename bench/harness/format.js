const ABSENT = "–";
const format = (render) => (value) => (Number.isFinite(value) ? render(value) : ABSENT);

export const whole = format((value) => Math.round(value).toLocaleString("en-US"));
/** Three significant digits, and every digit before the point. */
export const figure = format((value) => (value >= 100 ? whole(value) : value.toPrecision(3)));
export const percent = format((value) => `${Math.round(value * 100)}%`);
export const times = format((value) => `${figure(value)}×`);
export const duration = format((ms) => (ms < 1 ? `${figure(ms * 1000)} µs` : `${figure(ms)} ms`));
export const spread = ({ lowestRate, highestRate }) => `${whole(lowestRate)} to ${whole(highestRate)}`;
