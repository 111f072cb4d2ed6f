import { html, LitElement } from "lit";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

/** Counts down by itself, so that the page does not render again each second. */
class TimeLeft extends LitElement {
  static override properties = { until: {} };

  declare until: string;
  #timer: number | undefined;

  protected override createRenderRoot(): HTMLElement {
    return this;
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#timer = window.setInterval(() => this.requestUpdate(), 1000);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    clearInterval(this.#timer);
  }

  protected override render(): unknown {
    const deadline = new Date(this.until);
    const seconds = Math.ceil((deadline.getTime() - Date.now()) / 1000);
    return html`
      <time
        class="badge ${seconds <= DAY ? "warn" : "ok"}"
        datetime=${this.until}
        title=${deadline.toLocaleString()}
      >
        ${seconds > 0 ? `${spelt(seconds)} left` : "Expired: the next sweep removes it"}
      </time>
    `;
  }
}

function spelt(seconds: number): string {
  const whole = (unit: number, within = Infinity): number => Math.floor((seconds % within) / unit);
  if (seconds >= DAY) return `${whole(DAY)} d ${whole(HOUR, DAY)} h`;
  if (seconds >= HOUR) return `${whole(HOUR)} h ${whole(MINUTE, HOUR)} min`;
  return `${whole(MINUTE)} min ${whole(1, MINUTE)} s`;
}

customElements.define("hf-time-left", TimeLeft);
