"""Weighted squared differences between queries and every candidate patch of a source.

With weights w, the difference between a query q and a patch s is  w·s² - 2 (w q)·s + w·q².  The
first two terms are correlations with the source, and there are two ways to compute those.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tfbezier.sketch import Array

_BATCH_SIZE = 64
_FAST_LENGTHS = sorted(2**a * 3**b * 5**c for a in range(28) for b in range(4) for c in range(2))


class FourierMatcher:
    """Correlates through the cached spectrum of the source. Faster for large patches.

    Args:
        source: uint8 [C, H, W].
        mean: [C, 1, 1], subtracted from the source to keep float32 accurate.
        valid: The mask [H - P + 1, W - P + 1] of the candidates' top-left corners.
        support: The pixels [C, P, P] at which a weight can be nonzero.

    Attributes:
        corners: The index into `valid.ravel()` of each valid element of a result.
    """

    def __init__(self, source: Array, mean: Array, valid: Array, support: Array) -> None:
        channel_count, height, width = source.shape
        row_count, patch_size = len(valid), support.shape[-1]
        # Overlap-save: the source is split into bands, so that the kernels' spectra can be short.
        # A band costs about as much as the spectra of three kernel channels.
        length = min(
            (n for n in _FAST_LENGTHS if patch_size <= n <= 2 * height),
            key=lambda n: n * (channel_count + 3 * -(-row_count // (n - patch_size + 1))),
        )
        self.hop, self.width = length - patch_size + 1, min(n for n in _FAST_LENGTHS if n >= width)
        padding = -row_count % self.hop
        self.valid = np.pad(valid, [(0, padding), (0, self.width - valid.shape[1])]).ravel()
        ys, xs = np.ogrid[: row_count + padding, : self.width]
        self.corners = (ys * valid.shape[1] + xs).ravel()
        self.transform = _KernelTransform(support, length, self.width)

        def compute_spectra(planes: Array) -> Array:
            # NumPy's transforms are vectorized only if they neither pad nor skip their scaling.
            planes = np.pad(planes, [(0, 0), (0, padding), (0, self.width - width)])
            row_spectra = np.fft.rfft(planes, norm="forward")
            bands = sliding_window_view(row_spectra, length, 1)[:, :: self.hop].mT.copy()
            return np.fft.fft(bands, axis=2, norm="forward", out=bands) * (length * self.width)

        centered = source - mean
        self.spectrum, self.squares = compute_spectra(centered), compute_spectra(centered**2)
        self._total, self._term = np.empty((2, *self.spectrum.shape[1:]), np.complex64)

    def compute_products(self, kernels: Array) -> Iterator[Array]:
        """Yield the dot products [N] with the patches, for each of the kernels [B, C, P, P]."""
        return (self._correlate_kernel(kernel, self.spectrum) for kernel in kernels)

    def compute_energies(self, weights: Array) -> Array:
        """Return the dot products [N] of weights [C, P, P] with the squared patches, or inf."""
        return np.where(self.valid, self._correlate_kernel(weights, self.squares), np.inf)

    def _correlate_kernel(self, kernel: Array, spectrum: Array) -> Array:
        spectra = self.transform(kernel)
        total = np.multiply(spectra[0], spectrum[0], out=self._total)
        for kernel_channel, channel in zip(spectra[1:], spectrum[1:]):
            total += np.multiply(kernel_channel, channel, out=self._term)
        np.fft.ifft(total, axis=1, out=total)
        return np.fft.irfft(total[:, : self.hop], self.width).ravel()


class _KernelTransform:
    """The conjugate spectrum [C, height, width // 2 + 1] of a kernel [C, P, P] padded with zeros.

    An overlap is a few whole rows and a few columns, and the spectrum of each is an outer product.
    Summing those in one matrix product is more than twice as fast as an FFT.
    """

    def __init__(self, support: Array, height: int, width: int) -> None:
        used = np.asarray(support.any(0))
        self.rows, self.partial_rows = np.flatnonzero(used.all(1)), np.flatnonzero(~used.all(1))
        self.columns = np.flatnonzero(used[self.partial_rows].any(0))
        y_basis, self.x_basis = (
            np.exp(2j * np.pi * np.outer(np.arange(len(used)), frequencies)).astype(np.complex64)
            for frequencies in (np.fft.fftfreq(height), np.fft.rfftfreq(width))
        )
        self.y_basis = y_basis[self.partial_rows]
        # The vertical factor of a row never changes, nor does the horizontal factor of a column.
        lines = np.concatenate([self.rows, self.columns])
        self.vertical, self.horizontal = (
            np.stack([basis[lines]] * len(support)) for basis in (y_basis, self.x_basis)
        )

    def __call__(self, kernel: Array) -> Array:
        split = len(self.rows)
        columns = kernel[:, self.partial_rows][..., self.columns].mT
        # Viewed as floats, a complex factor of a real matrix takes half the multiplications.
        self.vertical.view("f")[:, split:] = columns @ self.y_basis.view("f")
        self.horizontal.view("f")[:, :split] = kernel[:, self.rows] @ self.x_basis.view("f")
        return self.vertical.mT @ self.horizontal


class MatrixMatcher:
    """Like `FourierMatcher`, by one matrix product. Faster for small patches or few candidates."""

    def __init__(self, source: Array, mean: Array, valid: Array, support: Array) -> None:
        self.support, self.corners = support, np.flatnonzero(valid)
        offsets = np.ravel_multi_index(np.nonzero(valid), source.shape[1:])
        flat = source.reshape(len(source), -1)
        self.matrix = np.empty((support.sum(), len(offsets)), np.float32)
        for row, (c, y, x) in zip(self.matrix, np.argwhere(support)):
            np.subtract(flat[c, y * source.shape[2] + x :].take(offsets), mean[c, 0, 0], out=row)

    def compute_products(self, kernels: Array) -> Iterator[Array]:
        for start in range(0, len(kernels), _BATCH_SIZE):
            yield from kernels[start : start + _BATCH_SIZE, self.support] @ self.matrix

    def compute_energies(self, weights: Array) -> Array:
        return np.einsum("d,dn,dn->n", weights[self.support], self.matrix, self.matrix)
