"""How the learning rate and the weight average change during a run."""


def compute_learning_rate_factor(completed_step_count: int, progress: float) -> float:
    """Return the fraction of the peak rate for the next step, at `progress` from 0 to 1.

    A short warm-up is followed by a plateau, and by a linear decay to 2% over the last 60%.
    """
    warm_up = max((completed_step_count + 1) / 50, progress / 0.05)
    return min(1.0, warm_up, max((1 - progress) / 0.6, 0.02))


def compute_averaging_rate(completed_step_count: int) -> float:
    """Return the weight of the latest step in the exponential moving average of the weights.

    The average spans the last twentieth of the steps so far, and at most 500 steps.
    """
    return max(20 / (completed_step_count + 19), 1 / 500)
