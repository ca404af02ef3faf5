// Runs the requests of one panel: one at a time, and only the latest.

import { ConnectionError, connection } from "./api.js";

/**
 * A job is `{load}`, an asynchronous function. The loader adds its `result` or `error`, so a job
 * that is selected again is not run again. An interrupted job runs again after a reconnection.
 */
export class Loader {
  job = null;
  #isRunning = false;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    connection.addEventListener("reconnect", () => this.#runJobs());
  }

  get isPending() {
    return Boolean(this.job && !this.job.result && !this.job.error);
  }

  selectJob(job) {
    if (job === this.job) return;
    this.job = job;
    this.#onChange();
    this.#runJobs();
  }

  async #runJobs() {
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.isPending && connection.isOnline) {
      const { job } = this;
      try {
        job.result = await job.load();
      } catch (error) {
        if (!(error instanceof ConnectionError)) job.error = error;
      }
      if (job === this.job) this.#onChange();
    }
    this.#isRunning = false;
  }
}
