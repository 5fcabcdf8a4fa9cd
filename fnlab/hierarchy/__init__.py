"""Hierarchical feature networks: cluster the features, pool each cluster, repeat (Chapter 4)."""

from fnlab.hierarchy.layers import Layer, feature_hierarchy
from fnlab.hierarchy.levels import coarsen, correlation_points, diffusion_points
from fnlab.hierarchy.masked import MaskedNetworkClassifier
from fnlab.hierarchy.pooling import NetworkPooling

__all__ = [
    "Layer",
    "MaskedNetworkClassifier",
    "NetworkPooling",
    "coarsen",
    "correlation_points",
    "diffusion_points",
    "feature_hierarchy",
]
