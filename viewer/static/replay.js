// The slider and the play button, which choose the moment of the run that is shown.

const WHOLE_RUN_SECONDS = 15;

export class Replay {
  /** Seconds on the run's clock, or Infinity to follow the run. */
  moment = Infinity;
  #seconds = 0;
  #frame = null;
  #controls;
  #onMove;

  constructor(root, onMove) {
    const [slider, speed, play, latest] = ["[type=range]", "select", ".play", ".latest"].map(
      (selector) => root.querySelector(selector),
    );
    this.#controls = { slider, speed, play, latest };
    this.#onMove = onMove;
    slider.oninput = () => this.#moveTo((slider.value / slider.max) * this.#seconds);
    latest.onclick = () => this.#moveTo(Infinity);
    play.onclick = () => (this.#frame ? this.#moveTo(this.moment) : this.#play());
  }

  /** How long the run is, so far. */
  set seconds(seconds) {
    this.#seconds = seconds;
    this.#showControls();
  }

  #play() {
    let last = performance.now();
    const step = () => {
      const { slider, speed } = this.#controls;
      const rate = Number(speed.value) || this.#seconds / WHOLE_RUN_SECONDS;
      const now = performance.now();
      const moment = this.moment + ((now - last) / 1000) * rate;
      last = now;
      this.#moveTo(moment, slider.isConnected && moment < this.#seconds ? step : null);
    };
    this.#moveTo(this.moment === Infinity ? 0 : this.moment, step);
  }

  /** It pauses there, unless it is given a `nextStep`. */
  #moveTo(moment, nextStep = null) {
    cancelAnimationFrame(this.#frame);
    this.#frame = nextStep && requestAnimationFrame(nextStep);
    this.moment = moment < this.#seconds ? moment : Infinity;
    this.#showControls();
    this.#onMove();
  }

  #showControls() {
    const { slider, play, latest } = this.#controls;
    const following = this.moment === Infinity;
    slider.value = following ? slider.max : (this.moment / this.#seconds) * slider.max;
    play.textContent = this.#frame ? "Pause" : following ? "Replay" : "Play";
    latest.disabled = following;
  }
}
