"""The built-in methods, registered through the same hooks as third-party plugins."""

from gingham import hookimpl
from gingham.interfaces import (
    BackendChoice,
    Bander,
    Biclusterer,
    Classifier,
    NullModel,
    Preparation,
    Reader,
    Selector,
    SignificanceTest,
)
from gingham.plugins.backends.factories import Auto, Cupy, Numpy
from gingham.plugins.banders.barycenter import Barycenter
from gingham.plugins.banders.bpm import Bpm
from gingham.plugins.banders.multistart import Multistart
from gingham.plugins.banders.rcm import Rcm
from gingham.plugins.banders.spectral import Spectral
from gingham.plugins.biclusterers.bimax import Bimax
from gingham.plugins.biclusterers.cheng_church import ChengChurch
from gingham.plugins.biclusterers.consensus import Consensus
from gingham.plugins.biclusterers.ica import Ica
from gingham.plugins.biclusterers.isa import Isa, IsaAbs, IsaMedian
from gingham.plugins.biclusterers.las import Las
from gingham.plugins.biclusterers.plaid import Plaid
from gingham.plugins.biclusterers.qubic import Qubic
from gingham.plugins.biclusterers.spectral import SpectralBiclustering
from gingham.plugins.classifiers.centroids import Lda, NearestCentroid
from gingham.plugins.classifiers.knn import Knn
from gingham.plugins.classifiers.logistic import Logistic
from gingham.plugins.classifiers.naive_bayes import NaiveBayes
from gingham.plugins.classifiers.svm import LinearSvm
from gingham.plugins.classifiers.trees.classifiers import (
    BoostingClassifier,
    DecisionTreeClassifier,
    TreeEnsembleClassifier,
)
from gingham.plugins.null_models.fixed_margins import FixedMargins
from gingham.plugins.null_models.labels import Labels
from gingham.plugins.null_models.shuffles import AllCells, WithinColumns, WithinRows
from gingham.plugins.preparation.binarize import Binarize
from gingham.plugins.preparation.features import Impute, MissingFilter, Scale, VarianceFilter
from gingham.plugins.preparation.groups import AverageGroups
from gingham.plugins.preparation.logs import Log2, LogCpm, LogNormalize
from gingham.plugins.preparation.normalize import Normalize, QuantileNormalize
from gingham.plugins.preparation.size_factors import LogSizeFactor
from gingham.plugins.preparation.spectra.peaks import PeakPresence, Peaks
from gingham.plugins.preparation.spectra.profiles import Smooth, Sqrt, SubtractBaseline
from gingham.plugins.preparation.spectra.windows import BinSpectra
from gingham.plugins.readers.arrays import Npy
from gingham.plugins.readers.delimited import Delimited, Xlsx
from gingham.plugins.readers.fasta import Fasta
from gingham.plugins.readers.gct import Cls, Gct
from gingham.plugins.readers.geo import Geo
from gingham.plugins.readers.h5ad import H5ad
from gingham.plugins.readers.matrix_market import MatrixMarket, TenX
from gingham.plugins.readers.parquet import Parquet
from gingham.plugins.readers.proteins import DiaNN, FragPipe, MaxQuant
from gingham.plugins.readers.transactions import Transactions
from gingham.plugins.selectors.cfs import Cfs
from gingham.plugins.selectors.combinations.best_of import BestOf
from gingham.plugins.selectors.combinations.chain import Chain
from gingham.plugins.selectors.combinations.parallel import ConsensusPca, RankAggregation, Vote
from gingham.plugins.selectors.combinations.stability import StabilitySelection
from gingham.plugins.selectors.combinations.weighted_score import WeightedScore
from gingham.plugins.selectors.compound_covariate import (
    CompoundCovariate,
    CompoundCovariateClassifier,
)
from gingham.plugins.selectors.iterative_relief import IterativeRelief
from gingham.plugins.selectors.linear.l1_models import ElasticNet, Lasso, Liknon, Smlr
from gingham.plugins.selectors.linear.rvm import Rvm
from gingham.plugins.selectors.markov_blanket import MarkovBlanket
from gingham.plugins.selectors.mrmr import Mrmr
from gingham.plugins.selectors.relieff import ReliefF
from gingham.plugins.selectors.shrunken_centroids import (
    ShrunkenCentroidClassifier,
    ShrunkenCentroids,
)
from gingham.plugins.selectors.svm_rfe import SvmRfe
from gingham.plugins.selectors.transformations.signals import Fourier, Wavelet
from gingham.plugins.selectors.transformations.supervised import FisherLda, Nca, Pls
from gingham.plugins.selectors.transformations.unsupervised import KernelPca, Pca, RandomProjection
from gingham.plugins.selectors.trees.boruta import Boruta
from gingham.plugins.selectors.trees.importance import Boosting, DecisionTree, TreeEnsemble
from gingham.plugins.selectors.univariate.contingency import Chi2, MutualInfo
from gingham.plugins.selectors.univariate.moderated_t import ModeratedT
from gingham.plugins.selectors.univariate.parametric import Anova, SignalToNoise, TTest
from gingham.plugins.selectors.univariate.ranks import Kruskal, Ks, Wilcoxon
from gingham.plugins.selectors.wrappers.ant_colony import AntColony
from gingham.plugins.selectors.wrappers.exhaustive import Exhaustive
from gingham.plugins.selectors.wrappers.genetic import Genetic
from gingham.plugins.selectors.wrappers.particle_swarm import ParticleSwarm
from gingham.plugins.selectors.wrappers.sequential import Sequential
from gingham.plugins.significance.density import Density
from gingham.plugins.significance.normal_curve import NormalCurve
from gingham.plugins.significance.permutation import Permutation


@hookimpl
def gingham_biclusterers() -> list[type[Biclusterer]]:
    return [
        *(Isa, IsaAbs, IsaMedian),
        *(Ica, Las, Plaid, Qubic, ChengChurch, Bimax, SpectralBiclustering, Consensus),
    ]


@hookimpl
def gingham_banders() -> list[type[Bander]]:
    return [Multistart, Bpm, Barycenter, Spectral, Rcm]


@hookimpl
def gingham_selectors() -> list[type[Selector]]:
    return [
        *(Anova, TTest, ModeratedT, SignalToNoise, Wilcoxon, Kruskal, Ks, Chi2, MutualInfo),
        *(ReliefF, Cfs, Mrmr, Sequential),
        *(Genetic, ParticleSwarm, AntColony, Exhaustive),
        *(SvmRfe, Lasso, ElasticNet, ShrunkenCentroids, CompoundCovariate),
        *(Liknon, Smlr, Rvm, IterativeRelief, MarkovBlanket),
        *(DecisionTree, Boosting, TreeEnsemble, Boruta),
        *(Pca, KernelPca, FisherLda, Pls, Fourier, Wavelet, RandomProjection, Nca),
        *(Chain, Vote, WeightedScore, RankAggregation, ConsensusPca, StabilitySelection, BestOf),
    ]


@hookimpl
def gingham_classifiers() -> list[type[Classifier]]:
    return [
        *(Logistic, LinearSvm, Lda, Knn, NearestCentroid, NaiveBayes),
        *(ShrunkenCentroidClassifier, CompoundCovariateClassifier),
        *(DecisionTreeClassifier, BoostingClassifier, TreeEnsembleClassifier),
    ]


@hookimpl
def gingham_tests() -> list[type[SignificanceTest]]:
    return [Permutation, Density, NormalCurve]


@hookimpl
def gingham_null_models() -> list[type[NullModel]]:
    return [WithinRows, WithinColumns, AllCells, FixedMargins, Labels]


@hookimpl
def gingham_preparations() -> list[type[Preparation]]:
    return [  # Default steps run in this order.
        *(Log2, LogCpm, LogNormalize, LogSizeFactor, AverageGroups, Binarize),
        *(Sqrt, Smooth, SubtractBaseline, Normalize, QuantileNormalize),
        *(Peaks, PeakPresence, BinSpectra),
        *(MissingFilter, Impute, Scale, VarianceFilter),
    ]


@hookimpl
def gingham_readers() -> list[type[Reader]]:
    return [
        *(Delimited, Xlsx, Parquet, Npy, H5ad, Transactions, MatrixMarket, TenX),
        *(Gct, Cls, Geo, MaxQuant, DiaNN, FragPipe, Fasta),
    ]


@hookimpl
def gingham_backends() -> list[type[BackendChoice]]:
    return [Auto, Numpy, Cupy]
