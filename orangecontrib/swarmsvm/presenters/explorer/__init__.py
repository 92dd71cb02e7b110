"""All that SVM Explorer draws: a model seen on two features."""
