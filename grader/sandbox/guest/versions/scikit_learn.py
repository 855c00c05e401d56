"""What scikit-learn has removed or renamed."""

from collections.abc import Callable
from typing import Any

from grader.sandbox.guest.versions.adapting import add_keyword, add_missing, rename_keyword


def _adapt_metrics(metrics: Any) -> None:
    for name in "mean_squared_error", "mean_squared_log_error":

        def root_too(mean: Any, squared: bool, *args: Any, name: str = name, **options: Any) -> Any:
            return (mean if squared else getattr(metrics, f"root_{name}"))(*args, **options)

        add_keyword(metrics, name, "squared", root_too)


def _adapt_preprocessing(preprocessing: Any) -> None:
    encoder = preprocessing.OneHotEncoder
    rename_keyword(encoder, "__init__", "sparse", "sparse_output")
    add_missing(encoder, get_feature_names=encoder.get_feature_names_out)


def _adapt_text(text: Any) -> None:
    def get_feature_names(vectorizer: Any) -> list[str]:
        return list(vectorizer.get_feature_names_out())

    add_missing(text.CountVectorizer, get_feature_names=get_feature_names)


def _adapt_ensemble(ensemble: Any) -> None:
    for name in "AdaBoostClassifier", "AdaBoostRegressor", "BaggingClassifier", "BaggingRegressor":
        rename_keyword(getattr(ensemble, name), "__init__", "base_estimator", "estimator")
    add_keyword(ensemble.AdaBoostClassifier, "__init__", "algorithm", _only("algorithm", "SAMME"))


def _adapt_linear_model(linear_model: Any) -> None:
    choice = _only("multi_class", "auto", "multinomial")
    add_keyword(linear_model.LogisticRegression, "__init__", "multi_class", choice)


def _only(keyword: str, *remaining: str) -> Callable[..., Any]:
    """For a keyword that is gone because only one of its choices is left."""

    def call(function: Callable[..., Any], choice: Any, /, *args: Any, **options: Any) -> Any:
        if choice not in remaining:
            options[keyword] = choice  # which is refused, and so recognised
        return function(*args, **options)

    return call


ADAPTERS = {
    "sklearn.metrics": _adapt_metrics,
    "sklearn.preprocessing": _adapt_preprocessing,
    "sklearn.feature_extraction.text": _adapt_text,
    "sklearn.ensemble": _adapt_ensemble,
    "sklearn.linear_model": _adapt_linear_model,
}
